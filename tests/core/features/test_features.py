import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ssde_live.training.learning.feature_settings import feature_settings

from ssde_live.core.features import smear

NOISE = np.random.default_rng(0).standard_normal(smear.RATE_HZ, np.float32)


@pytest.fixture(scope="module")
def extract():
    return feature_settings("smear-1").extractor()


@given(gain_db=st.floats(-60, 20), offset=st.floats(-3, 3))
def test_gain_and_dc_offset_change_nothing(extract, gain_db, offset):
    changed = extract((NOISE + np.float32(offset)) * np.float32(10 ** (gain_db / 20)))
    for before, after in zip(extract(NOISE), changed, strict=True):
        np.testing.assert_allclose(after, before, atol=0.02)


def test_the_log_mel_plane_agrees_with_librosa(extract):
    import librosa

    samples = NOISE * np.linspace(0.1, 2, len(NOISE), dtype=np.float32)
    mel = librosa.feature.melspectrogram(
        y=samples - samples.mean(), sr=16_000, n_fft=1024, hop_length=256, center=False,
        n_mels=24, fmin=80, fmax=7300,
    )  # fmt: skip
    expected, plane = np.log(mel.T[1:-1]), extract(samples).planes[..., 0] * 2
    np.testing.assert_allclose(plane - plane.mean(axis=0), expected - expected.mean(axis=0), atol=0.01)


@pytest.mark.parametrize("delay_ms", [3, 7, 11, 20])
def test_a_reflection_is_a_cepstral_peak_at_its_delay(extract, delay_ms):
    cepstra = extract(NOISE + 0.5 * np.roll(NOISE, 16 * delay_ms)).cepstra
    assert (cepstra[:, :4].argmax(axis=0) == 2 * delay_ms).all()


def test_reverberation_unsteadies_a_voices_phase_and_blurs_its_pulses(extract):
    time_s = np.arange(2 * smear.RATE_HZ) / smear.RATE_HZ
    cycles = np.cumsum(110 + 4 * np.sin(2 * np.pi * 1.5 * time_s)) / smear.RATE_HZ
    voice = np.cos(2 * np.pi * np.outer(cycles, np.arange(1, 64))).sum(axis=1)
    echoed = np.convolve(voice, NOISE[:6000] * np.exp(-np.arange(6000) / 1200))
    near, far = (
        extract(x[16_000:32_000].astype(np.float32)).planes.mean(axis=(0, 1)) for x in (voice, echoed)
    )
    steadiness, together = 2, 4
    assert near[steadiness] > far[steadiness] + 0.1
    assert near[together] > far[together] + 2


@pytest.mark.parametrize("samples", [np.zeros(16_000), np.eye(1, 16_000, 500)[0], np.sin(np.arange(16_000))])
def test_degenerate_frames_give_finite_features(extract, samples):
    assert all(np.isfinite(part).all() for part in extract(samples.astype(np.float32)))
