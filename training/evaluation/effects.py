"""The kinds of processing that the evaluation tries, each at one ordinary setting."""

from functools import partial

import numpy as np
from ssde_live.training.evaluation.protocols import LEAD_S, Effect
from ssde_live.training.simulation.codecs import through_codec
from ssde_live.training.simulation.processors import ffmpeg_filter, mains_buzz, webrtc

from ssde_live.core.frames.frame import RATE_HZ, Floats

_BUZZ_UNDER_DB = 15


def _noise_rms(samples: Floats) -> float:
    return float(samples[: LEAD_S * RATE_HZ].std())


def _buzz(samples: Floats) -> Floats:
    buzz = mains_buzz(len(samples), mains_hz=50, gains=(np.arange(1, 80) ** -0.5).astype(np.complex64))
    buzzing: Floats = samples + buzz * samples.std() * 10 ** (-_BUZZ_UNDER_DB / 20)
    return buzzing


# Thresholds follow each file's level, as an installer would set them.
EFFECTS: dict[str, Effect] = {
    "WebRTC suppressor, level 2": partial(webrtc, suppression=2),
    "WebRTC suppressor, level 4": partial(webrtc, suppression=4),
    "FFmpeg afftdn": lambda x: ffmpeg_filter(x, "afftdn", f"nr=20:nf={20 * np.log10(2 * _noise_rms(x)):.0f}"),
    "FFmpeg anlmdn (not in training)": lambda x: ffmpeg_filter(x, "anlmdn", f"s={_noise_rms(x) * 3:.5f}"),
    "FFmpeg afwtdn (not in training)": lambda x: ffmpeg_filter(x, "afwtdn", f"sigma={_noise_rms(x):.5f}"),
    "Noise gate": lambda x: ffmpeg_filter(
        x, "agate", f"threshold={3 * _noise_rms(x):.5f}:ratio=10:release=80"
    ),
    "Compressor": lambda x: ffmpeg_filter(x, "acompressor", f"threshold={x.std() / 2:.5f}:ratio=6"),
    "WebRTC gain control": partial(webrtc, gain_dbfs=9),
    "Opus, 24 kbit/s": partial(through_codec, codec="opus", bits_per_s=24_000, full_band=True),
    "Opus, 32 kbit/s at 16 kHz": partial(through_codec, codec="opus"),
    "AAC, 32 kbit/s at 16 kHz": partial(through_codec, codec="aac"),
    "G.711": partial(through_codec, codec="g711"),
    "Mains buzz": _buzz,
}
