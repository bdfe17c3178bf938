import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.distance.tracker import Tracker


def track(values, spreads, hop_s=1.0):
    tracker = Tracker()
    frames = zip(values, np.broadcast_to(spreads, len(values)), strict=True)
    return np.array([tracker.update(value, spread, n * hop_s) for n, (value, spread) in enumerate(frames)])


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(0.03, 3)), min_size=1, max_size=40))
def test_the_track_stays_among_the_frames(frames):
    values, spreads = zip(*frames, strict=True)
    tracked = track(values, spreads)
    assert (tracked >= np.minimum.accumulate(values) - 1e-9).all()
    assert (tracked <= np.maximum.accumulate(values) + 1e-9).all()


def test_a_still_source_is_steadier_than_its_frames():
    assert track(np.random.default_rng(0).normal(0, 0.25, 500), 0.25).std() < 0.125


@pytest.mark.parametrize("hop_s", [1, 0.25])
@pytest.mark.parametrize("spread", [0.15, 0.35])
def test_a_step_from_1_to_3_m_is_followed_within_3_s(hop_s, spread):
    values = [0] * round(60 / hop_s) + [math.log(3)] * round(3 / hop_s)
    assert math.exp(track(values, spread, hop_s)[-1]) > 2.7


def test_a_doubtful_frame_counts_for_little():
    assert track([0, 0, 0, 1], [0.2, 0.2, 0.2, 0.8])[-1] < 0.06


def test_a_sound_after_a_long_quiet_starts_afresh():
    assert track([0, 0.3], 0.2, hop_s=60)[-1] == 0.3
