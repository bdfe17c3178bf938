"""Runs every protocol that a data folder has the audio for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ssde_live.training.corpus import recordings
from ssde_live.training.evaluation.movement import step_tracks_m, sway_shift
from ssde_live.training.evaluation.protocols import Bench, Trial
from ssde_live.training.simulation.codecs import Codec, through_codec

from ssde_live.core.distance.model import Model
from ssde_live.core.frames.frame import Floats
from ssde_live.errors import DataError

UNSEEN, CALIBRATED, VALIDATION = "Unseen room", "Calibrated", "Validation rooms"

# Its source faces away from most of its microphones, so it is scored apart.
_FACING_AWAY = "dirha"
_CODECS: dict[str, Codec] = {"AAC at 16 kHz": "aac", "Opus": "opus", "G.711": "g711"}


@dataclass
class Evaluation:
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    """By protocol."""
    sway_shift: float | None = None
    step_tracks_m: Floats | None = None


def evaluate(
    model: Model, data_dir: Path, *, files_per_response: int, use_test: bool, announce: Callable[[str], None]
) -> Evaluation:
    """Without `use_test`, no test room, talker or noise is opened. `announce` gets each protocol's name."""
    protocols: dict[str, Iterator[Trial]] = {}
    evaluation = Evaluation()
    test = Bench(model, data_dir, "test", files_per_response=files_per_response)
    rooms = test.responses("test") if use_test else []
    if rooms:
        protocols[UNSEEN] = test.trials(rooms)
        protocols[CALIBRATED] = test.calibrated_trials(rooms)
        protocols[f"{UNSEEN}, 5 dB SNR"] = test.trials(rooms, snr_db=5)
        if recordings(data_dir, "events", "test"):
            protocols[f"{UNSEEN}, events"] = test.trials(rooms, kind="events")
        for name, codec in _CODECS.items():
            protocols[f"{UNSEEN}, {name}"] = test.trials(rooms, channel=partial(through_codec, codec=codec))
    validation = Bench(model, data_dir, "validation", files_per_response=max(files_per_response // 2, 1))
    others = validation.responses("validation")
    protocols[VALIDATION] = validation.trials([r for r in others if _FACING_AWAY not in r.room])
    protocols["Source facing away"] = validation.trials([r for r in others if _FACING_AWAY in r.room])

    for name, pending in protocols.items():
        announce(name)
        if trials := list(pending):
            evaluation.trials[name] = trials
    if not evaluation.trials:
        raise DataError(f"{data_dir} has no held-out rooms. List measured responses in rooms/index.csv.")
    if rooms:
        announce("Movement")
        evaluation.sway_shift, tracks_m = sway_shift(test, rooms), step_tracks_m(test, rooms)
        evaluation.step_tracks_m = tracks_m if len(tracks_m) else None
    return evaluation
