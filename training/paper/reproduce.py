"""Runs the chosen experiments for the chosen methods, and sets the paper's figures beside the results."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from ssde_live.training.own.report import draw_confusion
from ssde_live.training.paper.experiments import Experiments, Outcome
from ssde_live.training.paper.material import Material
from ssde_live.training.paper.methods import method_named
from ssde_live.training.tables import markdown_table

Results = dict[str, dict[str, Outcome]]
"""By row of the table, then by method."""

_ONE_ROOM, _MEAN = "One room: ", "One room: mean"
_PUBLISHED_PERCENT = {
    "One room: booth": 89.17,
    "One room: office": 87.15,
    "One room: stairway": 77.43,
    "One room: meeting": 95.29,
    "One room: lecture": 92.12,
    _MEAN: 88.23,
    "Pooled rooms: same speakers": 85.17,
    "Pooled rooms: new speakers": 64.72,
    "Stratified 5-fold": 98.47,
}


def reproduce(
    material: Material,
    methods: list[str],
    experiments: list[str],
    work_dir: Path,
    *,
    clips: int,
    epochs: int | None,
    announce: Callable[[str], None],
) -> Results:
    results: Results = defaultdict(dict)
    for name in methods:
        folder = work_dir / _fingerprint(material) / f"{name}-{clips}-clips-{epochs or 'default'}-epochs"
        runner = Experiments(material, method_named(name, epochs), folder, clips)
        for experiment in experiments:
            for row, outcome in getattr(runner, experiment.replace("-", "_"))():
                results[row][name] = outcome
                announce(f"{name}, {row}: {_percent(outcome):.1f}%")
    return results


def results_table(results: Results, methods: list[str]) -> str:
    percents = {row: [_percent(outcomes[name]) for name in methods] for row, outcomes in results.items()}
    rows = list(percents.items())
    if rooms := [number for number, (row, _) in enumerate(rows) if row.startswith(_ONE_ROOM)]:
        rows.insert(rooms[-1] + 1, (_MEAN, np.mean([rows[number][1] for number in rooms], axis=0).tolist()))
    return markdown_table(
        ["Frames right, %", "published", *methods],
        ([row, str(_PUBLISHED_PERCENT.get(row, "")), *(f"{v:.1f}" for v in values)] for row, values in rows),
    )


def draw_results(results: Results, methods: list[str], output: Path) -> None:
    """Confusion matrices, a row of them for each method."""
    shown = [row for row in results if row.startswith(_ONE_ROOM) or row.endswith("new speakers")] or list(
        results
    )
    figure = Figure(figsize=(3 * len(shown), 3.1 * len(methods)), layout="constrained")
    for panels, name in zip(figure.subplots(len(methods), len(shown), squeeze=False), methods, strict=True):
        for axes, row in zip(panels, shown, strict=True):
            true_m, predicted_m = results[row][name]
            title = row.removeprefix(_ONE_ROOM).replace(" rooms:", ":").lower()
            draw_confusion(axes, true_m, predicted_m, f"{name}, {title}")
    figure.savefig(output, dpi=90)


def _percent(outcome: Outcome) -> float:
    return float(100 * np.mean(outcome[0] == outcome[1]))


def _fingerprint(material: Material) -> str:
    """Changes with the audio, so that results on other audio are never resumed from."""
    responses = [
        r for room in material.responses.values() for at_distance in room.values() for r in at_distance
    ]
    digest = hashlib.sha256()
    for audio in (responses, material.training_speakers, material.new_speakers, material.test_noise):
        for samples in audio:
            digest.update(samples[::97].tobytes())
    return digest.hexdigest()[:12]
