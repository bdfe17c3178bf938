import numpy as np
import pytest
import soxr

from ssde_live.core.frames.gate import Gate
from support.sounds import talk

RATE_HZ = 16_000


def noise(seconds, level_dbfs=-50, slope=0.0):
    size = seconds * RATE_HZ
    spectrum = np.fft.rfft(np.random.default_rng(1).normal(size=size))
    samples = np.fft.irfft(spectrum / np.maximum(np.fft.rfftfreq(size, 1 / RATE_HZ), 20) ** slope)
    return samples / samples.std() * 10 ** (level_dbfs / 20)


def speech(seconds):
    return soxr.resample(talk(seconds, is_far=True), 44_100, RATE_HZ)


def judge(*parts, **options):
    gate = Gate(RATE_HZ, **options)
    frames = np.concatenate(parts).astype(np.float32).reshape(-1, RATE_HZ)
    return [gate.judge(frame, second) for second, frame in enumerate(frames)]


def passes(*parts, **options):
    return [gating.passed for gating in judge(*parts, **options)]


@pytest.mark.parametrize("slope", [0, 0.5, 1], ids=["white", "pink", "brown"])
@pytest.mark.parametrize("level_dbfs", [-75, -20])
def test_steady_noise_never_passes(slope, level_dbfs):
    assert not any(passes(noise(120, level_dbfs, slope)))


def test_hum_never_passes():
    assert not any(
        passes(noise(20, -70) + 0.1 * np.sin(2 * np.pi * 50.3 * np.arange(20 * RATE_HZ) / RATE_HZ))
    )


def test_unbroken_speech_passes_from_the_first_second_and_a_minute_later():
    assert all(passes(speech(80)))


@pytest.mark.parametrize("silence_s", [0.3, 0.97, 20.5])
def test_digital_silence_does_not_drag_the_floor_down(silence_s):
    silence = np.zeros(round(silence_s * RATE_HZ))
    assert not any(passes(noise(3), silence, noise(6)[len(silence) % RATE_HZ :]))
    assert not any(passes(silence, noise(6)[len(silence) % RATE_HZ :]))


def test_speech_passes_straight_after_digital_silence():
    assert passes(np.zeros(2 * RATE_HZ), speech(3)) == [False, False, True, True, True]


def test_the_floor_follows_a_fan_up_and_down():
    quiet_speech = speech(3) / 10 + noise(3, -65)
    assert passes(noise(12, -65), noise(12, -30), noise(2, -65), quiet_speech) == [False] * 26 + [True] * 3


def test_a_fixed_threshold_goes_by_level_alone():
    gatings = judge(noise(1, -50), noise(1, -30) + 0.2, threshold_dbfs=-40)
    assert [gating.passed for gating in gatings] == [False, True]
    assert [gating.level_dbfs for gating in gatings] == pytest.approx([-50, -30], abs=0.1)
    assert gatings[0].threshold_dbfs == -40
