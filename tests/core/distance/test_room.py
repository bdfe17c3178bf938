import numpy as np
import pytest
from pydantic import ValidationError

from ssde_live.core.distance.room import Room, RoomState
from support.frames import observation


def hear(room, seconds, term=0.0, log_rt60=-0.7, seed=0):
    """The seconds at which the room announced a move."""
    noise = np.random.default_rng(seed).normal(0, 0.2, (seconds, 2))
    votes = [observation(room_term=term + a, log_rt60=log_rt60 + b) for a, b in noise]
    return [second for second, vote in enumerate(votes) if room.learn(vote, 1)]


def test_the_term_settles_and_an_unmoved_microphone_raises_no_alarm():
    room = Room()
    assert hear(room, 20_000, term=0.4) == []
    term = room.term(observation(room_term=2))
    assert term.value == pytest.approx(0.4, abs=0.02)
    assert term.variance == pytest.approx(0.2**2, rel=0.01)


@pytest.mark.parametrize("change", [{"term": 0.9}, {"term": 0.2, "log_rt60": 0.0}])
def test_a_move_is_noticed_once_and_the_new_room_learnt(change):
    room = Room()
    hear(room, 5000)
    (noticed_s,) = hear(room, 120, seed=1, **change)
    assert noticed_s < 60
    assert room.term(observation()).value == pytest.approx(change["term"], abs=0.06)


def test_a_move_while_the_daemon_was_off_is_noticed():
    before = Room()
    hear(before, 5000)
    stored = RoomState(model_id="m", votes=before.votes).model_dump_json()
    assert len(hear(Room(RoomState.model_validate_json(stored).votes), 60, term=0.9)) == 1


def test_a_few_odd_seconds_are_no_move():
    room = Room()
    assert hear(room, 100) + hear(room, 4, term=1) + hear(room, 100) == []


@pytest.mark.parametrize("votes", ['{"weight": -1}', '{"term": 1e9}', '{"log_rt60": NaN}'])
def test_impossible_stored_state_is_refused(votes):
    with pytest.raises(ValidationError):
        RoomState.model_validate_json(f'{{"model_id": "m", "votes": {votes}}}')
