"""An evaluation as Markdown, which reads well in a terminal and goes into the docs as it is."""

import math
from collections import Counter

import numpy as np
from ssde_live.training.evaluation.movement import STEP_FOLLOWED_S, SWAY_M
from ssde_live.training.evaluation.protocols import Trial
from ssde_live.training.evaluation.scores import estimates, median_m, score
from ssde_live.training.evaluation.suite import ALL_ROOMS, CALIBRATED, NEW_SPOTS, UNPROCESSED, Evaluation
from ssde_live.training.tables import markdown_table

from ssde_live.core.distance.processing import ADVICE

_NEAR_M = 1.5
_HEADERS = {
    "frame": "right frames",
    "tracked": "right tracks",
    "error": "error",
    "guess_frame": "guess: right",
    "guess_error": "guess: error",
    "uncertain": "marked",
    "missed": "missed",
    "predicted": "heard",
}


def report(evaluation: Evaluation, labels_m: tuple[float, ...]) -> str:
    def scored(title: str, rows: dict[str, list[Trial]], *figures: str) -> str:
        cells = []
        for name, trials in rows.items():
            scores = score(trials, labels_m)
            cells.append([name, f"{scores.ratio:.2f}", *(_share(getattr(scores, each)) for each in figures)])
        return markdown_table([title, "reads", *map(_HEADERS.__getitem__, figures)], cells) if cells else ""

    by_room = {
        room + ("" if name == ALL_ROOMS else f", {name.lower()}"): [t for t in trials if t.room == room]
        for name, trials in evaluation.protocols.items()
        if name in (ALL_ROOMS, CALIBRATED, NEW_SPOTS)
        for room in sorted({trial.room for trial in trials})
    }
    parts = [
        scored("Protocol", evaluation.protocols, *_HEADERS),
        scored("Room", by_room, "frame", "tracked", "error", "uncertain", "missed"),
        scored("Who calibrated", evaluation.by_talker, "frame", "tracked", "error", "missed"),
        scored(
            "A person, simulated", evaluation.people, "frame", "error", "guess_error", "uncertain", "missed"
        ),
        _processing(evaluation.processed, labels_m),
        _sounds(evaluation.sounds, labels_m),
    ]
    if evaluation.calibrations:
        parts.append(f"Of {evaluation.calibrations} sets of takes, {evaluation.refused} were refused.")
    if evaluation.sway_shift is not None:
        parts.append(f"A sway of {SWAY_M * 100:g} cm moves a file's median by {evaluation.sway_shift:.1%}.")
    if evaluation.step_tracks_m is not None:
        before, after, settled = np.median(evaluation.step_tracks_m, axis=0)[[0, STEP_FOLLOWED_S, -1]]
        parts.append(
            f"After a step from 1 to 3 m, the median `tracked_m` goes from {before:.1f} m to {after:.1f} m "
            f"in {STEP_FOLLOWED_S} s, and settles at {settled:.1f} m."
        )
    return "\n\n".join(filter(None, parts))


def _processing(rows: dict[str, list[Trial]], labels_m: tuple[float, ...]) -> str:
    """Near and far files apart, since processing can pull both to the middle."""
    causes = {advice: cause.replace("_", " ") for cause, advice in ADVICE.items()}
    cells = []
    for name, trials in rows.items():
        ratios = np.array(
            [
                median_m(after) / median_m(before)
                for before, after in zip(rows[UNPROCESSED], trials, strict=True)
            ]
        )
        is_near = np.array([trial.distance_m < _NEAR_M for trial in trials])
        moves = [
            f"{np.nanmedian(ratios[side]) - 1:+.0%}" if side.any() else "" for side in (is_near, ~is_near)
        ]
        named = Counter(causes[advice] for trial in trials if (advice := trial.readings[-1].processing))
        most = [f"{cause} {count / len(trials):.0%}" for cause, count in named.most_common(1)]
        scores = score(trials, labels_m)
        cells.append(
            [name, *moves, *map(_share, (scores.error, scores.uncertain, scores.missed)), "".join(most)]
        )
    header = ["Processing", "near moves", "far moves", "error", "marked", "missed", "cause named"]
    return markdown_table(header, cells) if cells else ""


def _sounds(rows: dict[str, list[Trial]], labels_m: tuple[float, ...]) -> str:
    cells = []
    for label, trials in rows.items():
        heard = [estimate for trial in trials for estimate in estimates(trial)]
        too_far = np.mean([not estimate.uncertain and estimate.distance_m > _NEAR_M for estimate in heard])
        scores = score(trials, labels_m)
        cells.append(
            [label, f"{scores.ratio:.2f}", *map(_share, (scores.uncertain, float(too_far), scores.missed))]
        )
    header = ["A sound at 1 m, simulated", "reads", "marked", f"unmarked and beyond {_NEAR_M:g} m", "missed"]
    return markdown_table(header, cells) if cells else ""


def _share(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.0%}"
