import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.frames.framing import Framer


def frames_of(samples, rate_hz, hop_s=1.0, cuts=()):
    framer = Framer(rate_hz, 16_000, hop_s)
    return [frame for block in np.split(samples, cuts) for frame in framer.push(block)]


@given(
    rate_hz=st.sampled_from([8000, 16_000, 44_100, 48_000]),
    hop_s=st.sampled_from([0.1, 0.25, 1.0, 1.5]),
    cuts=st.lists(st.floats(0, 1), max_size=6),
)
def test_frames_do_not_depend_on_how_the_stream_was_cut(rate_hz, hop_s, cuts):
    samples = np.random.default_rng(0).normal(0, 0.4, 4 * rate_hz).clip(-1, 1)
    whole = frames_of(samples, rate_hz, hop_s)
    pieces = frames_of(samples, rate_hz, hop_s, sorted(int(cut * len(samples)) for cut in cuts))
    assert [frame.offset_s for frame in pieces] == pytest.approx(np.arange(0, 3.001, hop_s))
    for one, other in zip(whole, pieces, strict=True):
        assert len(one.samples) == 16_000
        np.testing.assert_allclose(one.samples, other.samples, atol=1e-5)
        assert one.clipped_share == pytest.approx(other.clipped_share, abs=1e-3)


def test_faults_are_put_on_the_frame_that_holds_them():
    samples = np.random.default_rng(0).normal(0, 0.05, 4 * 44_100)
    samples[50_000:50_441] = 1
    samples[100_000], samples[100_001] = np.nan, np.inf
    frames = frames_of(samples, 44_100)
    assert [frame.clipped_share for frame in frames] == pytest.approx([0, 0.01, 0, 0], abs=1e-4)
    assert [frame.broken for frame in frames] == [False, False, True, False]
    assert all(np.isfinite(frame.samples).all() for frame in frames)


def test_float_audio_past_full_scale_is_not_taken_for_clipped():
    (frame,) = frames_of(np.random.default_rng(0).normal(0, 1, 44_100), 44_100)
    assert frame.clipped_share < 2e-4


@pytest.mark.parametrize("rate_hz", [8000, 11_025, 44_100, 44_101, 48_000, 192_000])
def test_a_frame_is_resampled_as_if_it_were_alone(rate_hz):
    seconds = np.random.default_rng(0).normal(0, 0.2, (5, rate_hz)).astype(np.float32)
    seconds[3] = 0
    frames = frames_of(seconds.ravel(), rate_hz)
    for second, frame in zip(seconds, frames, strict=True):
        alone = soxr.resample(second - second.mean(), rate_hz, 16_000)
        np.testing.assert_allclose(frame.samples[32:], alone[32:], atol=1e-4)
    assert np.abs(frames[3].samples).max() < 1e-6
