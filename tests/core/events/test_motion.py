import numpy as np
import pytest

from ssde_live.core.distance.belief import Belief
from ssde_live.core.frames.frame import RATE_HZ
from support import spots
from support.moments import messages_of, moment, reading


def motions(moments, hop_s=1.0):
    """What is said live, and what is stored of each event."""
    events = [each for each in messages_of(moments, hop_s=hop_s) if each.type == "event"]
    return {each.motion for each in events if each.phase != "end"}, [
        e.motion for e in events if e.phase == "end"
    ]


def test_a_still_talker_whose_frames_scatter_is_hardly_ever_said_to_move():
    rng = np.random.default_rng(0)
    # As with the shipped model, the stated spread is about twice the scatter at one spot.
    talkers = [
        [moment(reading(2 * np.exp(rng.normal(0, 0.17)), spread=0.3)) for _ in range(12)] for _ in range(100)
    ]
    assert np.mean([motions(each) == ({"still"}, ["still"]) for each in talkers]) > 0.95


@pytest.mark.parametrize("hop_s", [1, 0.25])
def test_a_walk_is_called_at_any_hop(hop_s):
    distances_m = np.interp(np.arange(0, 8, hop_s), [2, 6], [3, 1])
    assert motions([moment(each) for each in distances_m], hop_s) == (
        {"still", "approaching"},
        ["approaching"],
    )


def test_a_known_source_never_moves():
    assert motions([moment(each, known_source="TV") for each in np.linspace(3, 1, 9)]) == (
        {"still"},
        ["still"],
    )


def test_positions_call_a_short_walk_that_reverberation_cannot():
    def walk(**fields):
        steps = [{"distances": {1: Belief(np.log(each), 0.04)}} | fields for each in np.linspace(2, 2.7, 6)]
        return motions([moment(2, **each) for each in steps])

    assert walk()[1] == ["receding"]
    assert walk(closing_m_per_s={1: -0.4})[0] == {"receding"}


@pytest.mark.parametrize(("pitch_hz", "stored"), [(115, ["receding"]), (210, ["still", "still"])])
def test_a_step_in_distance_is_a_walk_in_the_same_voice_and_a_new_event_in_another(pitch_hz, stored):
    time_s = np.arange(4 * RATE_HZ) / RATE_HZ
    frames = spots.moments(*(0.1 * (time_s * each_hz % 1) for each_hz in (110, pitch_hz)))
    assert motions([moment(1 if n < 4 else 2, frames=each) for n, each in enumerate(frames)])[1] == stored
