"""What a listener learns from three minutes of talk round a simulated room."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from ssde_live.training.position import scenes
from ssde_live.training.position.cases import SNR_DB, Case, Cases
from ssde_live.training.position.hearing import distance_error, hear, listen, listener_for
from ssde_live.training.position.rooms import OwnRoom
from ssde_live.training.simulation.responses import Doubles

from ssde_live.core.distance.calibration import Calibration, fit_calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.takes import CALIBRATION_HOP_S, Take
from ssde_live.core.frames.frame import RATE_HZ
from ssde_live.core.listener import Listener
from ssde_live.core.position.learning import LearnedLayout
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.errors import CalibrationError
from ssde_live.limits import TAKE_S

_TURNS, _TURN_S = 20, 8  # with its second of quiet, 3 minutes
_TEST_PLACES = 12
_MARKS_M = (1.0, 2.0, 3.0)


@dataclass(frozen=True)
class Lesson:
    """One room's figures."""

    errors: dict[str, float]
    """Of the first input alone, at new places: with `none`, `self` or `hand` calibration."""
    spacing_misses_m: tuple[float, float]
    """The root mean square error of the distances between microphones, as taped and as refined."""


def lesson(cases: Cases, calibrating: Cases, model: Model, number: int) -> Lesson:
    """People stand anywhere and face any way, in the lesson and in the test. `calibrating` does the takes."""
    rng = cases.rng("self-calibration", number)
    room = cases.own_room(rng)
    turns = [_anywhere(rng, cases, room, _TURN_S) for _ in range(_TURNS)]
    listener = listener_for(turns[0], model)
    for turn in turns:
        listener.hear(turn.samples, RATE_HZ)
    learned = listener.locator.learned()

    tests = [_anywhere(rng, cases, room, _TURN_S).only([0]) for _ in range(_TEST_PLACES)]
    alone = {
        "none": _alone(model),
        "self": _alone(model, learned=learned),
        "hand": _alone(model, calibration=_by_hand(rng, calibrating, room, model)),
    }
    errors = {
        name: distance_error([o for test in tests for o in hear(test, each)]) for name, each in alone.items()
    }
    refined_m = np.array(list(learned.refined_m.values()))
    return Lesson(errors, (_spacing_miss_m(turns[0].taped_m, room), _spacing_miss_m(refined_m, room)))


def _anywhere(rng: Generator, cases: Cases, room: OwnRoom, seconds: int) -> Case:
    route = scenes.standing(scenes.random_place(rng, room.size_m), rng.uniform(0, 2 * np.pi))
    return cases.simulated(rng, room, route, seconds=seconds)


def _alone(
    model: Model, *, learned: LearnedLayout | None = None, calibration: Calibration | None = None
) -> Listener:
    listener = Listener(Setup(model=model, inputs={1: InputSetup(calibration=calibration)}))
    listener.restore_layout(learned)
    return listener


def _by_hand(rng: Generator, calibrating: Cases, room: OwnRoom, model: Model) -> Calibration | None:
    """One talker faces the microphone from marks on a line across the room. None if the takes are refused."""
    microphone_m = room.microphones_m[0]
    towards = np.append(room.size_m[:2] / 2 - microphone_m[:2], 0)
    towards /= np.linalg.norm(towards)
    drop_m = np.clip(microphone_m[2] - 1.6, -0.6, 0.6)
    dry = calibrating.material.dry(rng, TAKE_S)
    takes = []
    for mark_m in _MARKS_M:
        place_m = microphone_m + towards * np.sqrt(mark_m**2 - drop_m**2) - [0, 0, drop_m]
        responses = replace(room, microphones_m=microphone_m[None]).responses(
            place_m, np.arctan2(*-towards[1::-1])
        )
        listener = Listener(Setup(model=model, inputs={1: InputSetup()}, hop_s=CALIBRATION_HOP_S))
        moments, _ = listen(
            calibrating.material.record(rng, scenes.reverberate(dry, responses), SNR_DB), listener
        )
        takes.append(Take(mark_m, [moment.readings[1] for moment in moments]))
    try:
        return fit_calibration(takes, model)
    except CalibrationError:
        return None


def _spacing_miss_m(microphones_m: Doubles, room: OwnRoom) -> float:
    """No sound can show a shift or a turn of the whole layout, so its shape is what is compared."""
    first, second = np.triu_indices(len(microphones_m), 1)
    said_m, true_m = (
        np.linalg.norm(each[first] - each[second], axis=1) for each in (microphones_m, room.microphones_m)
    )
    return float(np.sqrt(np.mean((said_m - true_m) ** 2)))
