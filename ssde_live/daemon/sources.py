"""From settings to the source that they name."""

from ssde_live.config.sections import SourceSettings
from ssde_live.models import DEMO_CLIP
from ssde_live.sources.camera import CameraSource
from ssde_live.sources.card import CardSource
from ssde_live.sources.source import Source
from ssde_live.sources.timing import block_s_for


def choose_source(settings: SourceSettings, hop_s: float) -> Source:
    path = DEMO_CLIP if settings.demo else settings.file
    if path is None:
        return choose_microphone(settings, hop_s)
    # Only here, to spare a live input the decoders' memory.
    from ssde_live.sources.files import AudioFile
    from ssde_live.sources.replay import ReplaySource

    with AudioFile(path, settings.channels):
        name = "demo" if settings.demo else str(path)
        loop = settings.demo or settings.loop
        return ReplaySource(name, path, settings.channels, block_s_for(hop_s), loop, settings.speed)


def choose_microphone(settings: SourceSettings, hop_s: float) -> Source:
    block_s = block_s_for(hop_s)
    if settings.url:
        return CameraSource(settings.url, settings.channels, block_s)
    return CardSource(settings.device, settings.channels, block_s)
