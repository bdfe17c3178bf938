"""What the rows listen to, and the settings of a guarded hall."""

import av
import numpy as np
import soundfile
import soxr
from scipy import signal
from ssde_live.models import DEMO_CLIP

from benchmarks.speed.programs import cost_of
from support import sounds

RATE_HZ = 48_000  # of the files
PIECE_S = 24  # a whole number of AAC packets, and of video frames
_FRAMES_PER_S = 15
_HALL = """
known_sources = ["tv.json"]
zones.door.under_m = 1.5
zones.hall.over_m = 1.5
alerts.door.zone = "door"
"""


def hall_config(folder):
    """Two zones, an alert and a learned television. Made once for all the rows of a run."""
    path = folder / "hall.toml"
    if not path.exists():
        rng = np.random.default_rng(0)
        response = rng.standard_normal(4000) * np.exp(-np.arange(4000) / 1000) * 0.02
        tv = sounds.write(folder / "tv.wav", signal.fftconvolve(sounds.talk(40), response))
        cost_of("learn", "--name", "TV", "--clip", tv, "--seconds", 30, "--output", folder / "tv.json")
        path.write_text(_HALL)
    return path


def piece():
    """The demo's talker for 20 s, then 4 s of quiet, as 16-bit samples."""
    talk = np.pad(sounds.read(DEMO_CLIP)[: 20 * sounds.RATE_HZ], (0, 4 * sounds.RATE_HZ))
    samples = soxr.resample(talk + sounds.noise(PIECE_S, -60), sounds.RATE_HZ, RATE_HZ)
    return (samples * 2**15).astype(np.int16)


def write_wav(path, seconds):
    samples = piece()
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16") as file:
        for _ in range(seconds // PIECE_S):
            file.write(samples)
    return path


def write_mp4(path, seconds):
    """AAC beside about 1 Mbit/s of video. One piece is encoded, and its packets are repeated."""
    rng = np.random.default_rng(0)
    with av.open(path, "w") as file:
        video = file.add_stream("mpeg4", _FRAMES_PER_S, width=320, height=180, bit_rate=1_000_000)
        audio = file.add_stream("aac", RATE_HZ, layout="mono", bit_rate=64_000)
        sound = av.AudioFrame.from_ndarray(piece()[None], "s16", "mono")
        sound.sample_rate, sound.pts = RATE_HZ, 0
        packets = [each for each in (*audio.encode(sound), *audio.encode()) if each.pts >= 0]
        for _ in range(PIECE_S * _FRAMES_PER_S):
            picture = rng.integers(100, 140, (180, 320), np.uint8)
            packets += video.encode(av.VideoFrame.from_ndarray(picture, "gray"))
        packets += video.encode()
        packets.sort(key=lambda each: each.pts * each.time_base)
        for start_s in range(0, seconds, PIECE_S):
            for each in packets:
                copy = av.Packet(bytes(each))
                copy.stream, copy.time_base, copy.is_keyframe = each.stream, each.time_base, each.is_keyframe
                copy.pts = copy.dts = each.pts + int(start_s / each.time_base)
                file.mux(copy)
    return path
