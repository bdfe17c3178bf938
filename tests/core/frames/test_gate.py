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
    gatings = judge(noise(1, -50), noise(1, -30), threshold_dbfs=-40)
    assert [gating.passed for gating in gatings] == [False, True]
    assert [gating.level_dbfs for gating in gatings] == pytest.approx([-50, -30], abs=0.1)
    assert gatings[0].threshold_dbfs == -40


def tone(seconds, pitch_hz, level_dbfs, sweep=0.0):
    time_s = np.arange(seconds * RATE_HZ) / RATE_HZ
    phase = 2 * np.pi * np.cumsum(pitch_hz * (1 + sweep * (4 * time_s % 1))) / RATE_HZ
    return np.sin(phase) * 2**0.5 * 10 ** (level_dbfs / 20)


@pytest.mark.parametrize(("pitch_hz", "sweep"), [(3100, 0), (520, 0), (1500, 0.4)])
def test_a_steady_alarm_passes_for_as_long_as_it_sounds(pitch_hz, sweep):
    alarm = tone(40, pitch_hz, -35, sweep) + noise(40)
    assert passes(noise(3), alarm, noise(3)) == [False] * 3 + [True] * 40 + [False] * 3
    assert all(passes(alarm))


def test_a_faint_whine_that_was_always_there_never_passes():
    assert not any(passes(tone(30, 1000, -62) + noise(30, -80)))


@pytest.mark.parametrize("slope", [0, 0.5], ids=["white", "pink"])
def test_a_noise_gate_that_chatters_is_held_back_but_speech_through_it_is_not(slope):
    is_open = np.repeat(np.arange(40 * 5) % 3 == 0, RATE_HZ // 5)
    passed = passes(noise(40, -55, slope) * np.where(is_open, 1, 0.1), speech(3))
    assert np.mean(passed[2:40]) < 0.1 and all(passed[40:])


def test_gusts_on_the_microphone_are_held_back_but_speech_over_them_is_not():
    gusts = noise(30, -30, slope=2) * 10 ** (0.4 * np.sin(np.arange(30 * RATE_HZ) / RATE_HZ * 2.7))
    assert np.mean(passes(gusts + noise(30, -90))) < 0.1
    assert all(passes(gusts + speech(30)))
