"""An evaluation as a picture: estimates against the truth, and whether probabilities come true."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from ssde_live.training.evaluation.protocols import Trial
from ssde_live.training.evaluation.scores import estimates
from ssde_live.training.evaluation.suite import CALIBRATED, TEST_ROOMS, VALIDATION_ROOMS, Evaluation

from ssde_live.core.distance.belief import nearest_label_m

_TICKS_M = [0.3, 0.5, 1, 2, 3, 5]


def plot(evaluation: Evaluation, labels_m: tuple[float, ...], output: Path) -> None:
    shown = {
        name: trials
        for name, trials in evaluation.protocols.items()
        if name in (TEST_ROOMS, CALIBRATED, VALIDATION_ROOMS)
    }
    figure = Figure(figsize=(10, 8.5), layout="constrained")
    *panels, last = figure.subplots(2, 2).flat
    for axes, (name, trials) in zip(panels, shown.items(), strict=False):
        _against_truth(axes, name, trials)
        _reliability(last, name, trials, labels_m)
    for axes in panels[len(shown) :]:
        axes.remove()
    last.plot([0, 1], [0, 1], color="0.7", zorder=0)
    last.set(title="Do probabilities come true?", xlabel="stated probability", ylabel="share that came true")
    last.legend()
    output.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(output, dpi=90)


def _against_truth(axes: Axes, name: str, trials: list[Trial]) -> None:
    for number, room in enumerate(sorted({trial.room for trial in trials})):
        heard_m: dict[float, list[float]] = defaultdict(list)
        for trial in trials:
            if trial.room == room:
                heard_m[trial.distance_m] += [estimate.distance_m for estimate in estimates(trial)]
        low, median, high = np.array([np.percentile(m or [np.nan], [10, 50, 90]) for m in heard_m.values()]).T
        true_m = np.array(list(heard_m)) * 1.02**number  # side by side, not on top of each other
        axes.errorbar(true_m, median, [median - low, high - median], fmt="o", label=room, lw=1, ms=4)
    axes.plot([0.25, 6], [0.25, 6], color="0.7", zorder=0)
    axes.set(xscale="log", yscale="log", title=name, xlabel="true distance (m)")
    axes.set_ylabel("distance_m: median, 10th to 90th percentile")
    axes.set_xticks(_TICKS_M, map(str, _TICKS_M))
    axes.set_yticks(_TICKS_M, map(str, _TICKS_M))
    axes.minorticks_off()
    axes.legend(fontsize=8)


def _reliability(axes: Axes, name: str, trials: list[Trial], labels_m: tuple[float, ...]) -> None:
    stated, came_true = np.array(
        [
            (probability, label_m == nearest_label_m(trial.distance_m, labels_m))
            for trial in trials
            for estimate in estimates(trial)
            for label_m, probability in estimate.probabilities.items()
        ]
    ).T
    tenths = np.minimum(stated * 10, 9).astype(int)
    bins = [tenths == tenth for tenth in np.unique(tenths)]
    axes.plot([stated[b].mean() for b in bins], [came_true[b].mean() for b in bins], "o-", label=name, ms=4)
