"""An evaluation as Markdown, which reads well in a terminal and goes into the docs as it is."""

import math

import numpy as np
from ssde_live.training.evaluation.movement import STEP_FOLLOWED_S, SWAY_M
from ssde_live.training.evaluation.scores import score
from ssde_live.training.evaluation.suite import CALIBRATED, UNSEEN, VALIDATION, Evaluation
from ssde_live.training.tables import markdown_table


def report(evaluation: Evaluation, labels_m: tuple[float, ...]) -> str:
    scores = {name: score(trials, labels_m) for name, trials in evaluation.trials.items()}
    by_room = {
        f"{name}: {room}": score([trial for trial in trials if trial.room == room], labels_m)
        for name, trials in evaluation.trials.items()
        if name in (UNSEEN, CALIBRATED, VALIDATION)
        for room in sorted({trial.room for trial in trials})
    }
    parts = [
        _shares(
            ["Protocol", "frame", "tracked", "error", "covered", "guess: frame", "guess: error"],
            {
                n: [s.frame, s.tracked, s.error, s.covered, s.guess_frame, s.guess_error]
                for n, s in scores.items()
            },
        ),
        _shares(
            ["Protocol", "predicted", "marked uncertain", "frame, if not marked", "frame, if marked"],
            {
                n: [s.predicted, s.uncertain, s.frame_if_certain, s.frame_if_uncertain]
                for n, s in scores.items()
            },
        ),
        _shares(
            ["Room", "frame", "tracked", "error", "covered"],
            {name: [s.frame, s.tracked, s.error, s.covered] for name, s in by_room.items()},
        ),
    ]
    if evaluation.sway_shift is not None:
        parts.append(f"A sway of {SWAY_M * 100:g} cm moves a file's median by {evaluation.sway_shift:.1%}.")
    if evaluation.step_tracks_m is not None:
        before, after, settled = np.median(evaluation.step_tracks_m, axis=0)[[0, STEP_FOLLOWED_S, -1]]
        parts.append(
            f"After a step from 1 to 3 m, the median `tracked_m` goes from {before:.1f} m to {after:.1f} m "
            f"in {STEP_FOLLOWED_S} s, and settles at {settled:.1f} m."
        )
    return "\n\n".join(parts)


def _shares(header: list[str], rows: dict[str, list[float]]) -> str:
    return markdown_table(
        header,
        ([name, *("" if math.isnan(v) else f"{v:.0%}" for v in values)] for name, values in rows.items()),
    )
