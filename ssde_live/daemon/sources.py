"""From settings to the source that they name."""

from ssde_live.config.sections import SourceSettings
from ssde_live.models import DEMO_CLIP, DEMO_WALK
from ssde_live.sources.camera import CameraSource
from ssde_live.sources.card import CardSource
from ssde_live.sources.source import Source, block_s_for


def choose_source(settings: SourceSettings, hop_s: float) -> Source:
    path = DEMO_WALK if settings.is_demo_walk else DEMO_CLIP if settings.demo else settings.file
    if path is None:
        return choose_microphone(settings, hop_s)
    # Only here, to spare a live input the decoders' memory.
    from ssde_live.sources.replay import ReplaySource

    name, loop = "demo" if settings.demo else str(path), settings.demo or settings.loop
    replay = ReplaySource(name, path, settings.channels, block_s_for(hop_s), loop, settings.speed)
    replay.check()
    return replay


def choose_microphone(settings: SourceSettings, hop_s: float) -> Source:
    block_s = block_s_for(hop_s)
    if settings.url:
        return CameraSource(settings.url, settings.channels, block_s, settings.camera_ca)
    return CardSource(settings.device, settings.channels, block_s)
