"""Sends audio through the codecs of cameras and recorders, and back."""

import io
from fractions import Fraction
from typing import Literal

import av
import numpy as np
import soundfile
import soxr

from ssde_live.core.features.smear import RATE_HZ
from ssde_live.core.frames.frame import Floats

Codec = Literal["aac", "opus", "mp3", "g711", "g722"]

_FILE_RATE_HZ = 44_100
_ENCODERS = {
    "aac": ("aac", RATE_HZ),
    "opus": ("libopus", RATE_HZ),
    "mp3": ("mp3", RATE_HZ),
    "g711": ("pcm_mulaw", 8000),
    "g722": ("g722", RATE_HZ),
}


def through_codec(
    samples: Floats, codec: Codec, *, bits_per_s: int = 32_000, full_band: bool = False
) -> Floats:
    """As many samples as went in, at `RATE_HZ`, later by the codec's delay. G.711 and G.722 have one rate.

    With `full_band` the codec runs at 48 kHz, and must spend bits above 8 kHz as it does on real sound.
    """
    name, rate_hz = _ENCODERS[codec]
    if full_band:
        # Holding each sample mirrors the sound into the upper band.
        rate_hz, fed = 3 * RATE_HZ, np.repeat(samples, 3)
    else:
        fed = soxr.resample(samples, RATE_HZ, rate_hz)
    encoder = av.CodecContext.create(name, "w")
    assert isinstance(encoder, av.AudioCodecContext)
    assert encoder.codec.audio_formats
    encoder.sample_rate, encoder.layout, encoder.bit_rate = rate_hz, "mono", bits_per_s
    encoder.format, encoder.time_base = encoder.codec.audio_formats[0], Fraction(1, rate_hz)
    if codec == "aac":
        encoder.options = {"aac_coder": "fast"}
    frame = av.AudioFrame.from_ndarray(fed[None], "flt", "mono")
    frame.sample_rate, frame.pts = rate_hz, 0
    packets = [*encoder.encode(frame), *encoder.encode(None)]

    decoder = av.CodecContext.create(name, "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.sample_rate, decoder.layout, decoder.extradata = rate_hz, "mono", encoder.extradata
    to_float = av.AudioResampler("flt", "mono")
    decoded = [
        out for packet in packets for frame in decoder.decode(packet) for out in to_float.resample(frame)
    ]
    joined = np.concatenate([frame.to_ndarray()[0] for frame in decoded])
    return np.resize(soxr.resample(joined, decoded[0].sample_rate, RATE_HZ), len(samples))


def saved_as(samples: Floats, file_format: Literal["OGG", "MP3"], *, compression: float) -> Floats:
    """After a trip through a lossy file at 44.1 kHz, sample for sample. `compression` is from 0 to 1."""
    file = io.BytesIO()
    upsampled = soxr.resample(samples, RATE_HZ, _FILE_RATE_HZ)
    soundfile.write(file, upsampled, _FILE_RATE_HZ, format=file_format, compression_level=compression)
    file.seek(0)
    decoded = soundfile.read(file, dtype="float32")[0]
    return np.resize(soxr.resample(decoded, _FILE_RATE_HZ, RATE_HZ), len(samples))
