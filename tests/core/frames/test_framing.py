import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.frames.framing import Framer


def frames_of(samples, rate_hz, hop_s=1.0, cuts=()):
    framer = Framer({1: None}, hop_s)
    return [frames[1] for block in np.split(samples, cuts) for frames in framer.push(block[None], rate_hz)]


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
        assert (one.fault, one.gating) == (other.fault, pytest.approx(other.gating, abs=1e-3))


def test_faults_are_put_on_the_frame_that_holds_them():
    samples = np.random.default_rng(0).normal(0, 0.05, 4 * 44_100)
    samples[50_000:50_441] = 1
    samples[100_000], samples[100_001] = np.nan, np.inf
    frames = frames_of(samples, 44_100)
    assert [frame.fault for frame in frames] == [None, "clipping", "broken", None]
    assert all(np.isfinite(frame.samples).all() for frame in frames)


def test_float_audio_past_full_scale_is_not_taken_for_clipped():
    (frame,) = frames_of(np.random.default_rng(0).normal(0, 1, 44_100), 44_100)
    assert frame.fault is None


@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
def test_a_dc_offset_is_no_part_of_the_level(rate_hz):
    samples = np.random.default_rng(0).normal(0, 0.01, rate_hz)
    [plain], [shifted] = (frames_of(samples + offset, rate_hz) for offset in (0, 0.2))
    assert shifted.gating.level_dbfs == pytest.approx(plain.gating.level_dbfs, abs=0.01)


def test_no_frame_spans_a_gap_and_offsets_count_it():
    framer, block = Framer({1: None, 3: None}), np.random.default_rng(0).normal(0, 0.1, (2, 12_000))
    assert framer.push(block, 16_000) == []
    framer.skip(100)
    assert framer.push(block, 16_000) == []
    [frames] = framer.push(block, 16_000)
    assert list(frames) == [1, 3] and frames[3].offset_s == 100.75
    np.testing.assert_allclose(frames[3].native[:12_000], block[1], atol=1e-6)


@pytest.mark.parametrize("rate_hz", [8000, 11_025, 44_100, 44_101, 48_000, 192_000])
def test_a_frame_is_resampled_as_if_it_were_alone(rate_hz):
    seconds = np.random.default_rng(0).normal(0, 0.2, (5, rate_hz)).astype(np.float32)
    seconds[3] = 0
    frames = frames_of(seconds.ravel(), rate_hz)
    for second, frame in zip(seconds, frames, strict=True):
        alone = soxr.resample(second - second.mean(), rate_hz, 16_000)
        np.testing.assert_allclose(frame.samples[32:], alone[32:], atol=1e-4)
    assert np.abs(frames[3].samples).max() < 1e-6
