"""The report of a fit: one HTML file with learning curves and a confusion matrix."""

import base64
import io
from html import escape

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from ssde_live.training.own.classifier import Score

from ssde_live.analysis.labelled import Take


def report_page(
    name: str,
    takes: list[Take],
    held: list[Take],
    curves: list[tuple[Score, Score]],
    true_m: ArrayLike,
    predicted_m: ArrayLike,
) -> bytes:
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    *curve_axes, matrix_axes = figure.subplots(1, 3)
    for axes, measure, values in zip(
        curve_axes, Score._fields, np.array(curves).transpose(2, 0, 1), strict=True
    ):
        axes.plot(np.arange(len(curves)) + 1, values, "o-", label=["training", "held out"], ms=3)
        axes.set(xlabel="epoch", title=measure.capitalize())
        axes.legend()
    draw_confusion(matrix_axes, true_m, predicted_m, "Held-out frames, % of each row")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    rows = "".join(
        f"<tr><td>{take.distance_m:g} m<td>{escape(take.name)}<td>{take.duration_s:.0f} s"
        f"<td>{'held out' if take in held else 'training'}"
        for take in takes
    )
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(name)}</title>
<style>body{{font:16px system-ui;margin:2rem auto;max-width:70rem}}
td,th{{padding:.2rem 1rem;text-align:left}}</style>
<h1>{escape(name)}</h1>
<p><b>{curves[-1][1].accuracy:.1%}</b> of the frames in the held-out takes got the right distance.
The model was then trained on those takes too. It is for this room and this microphone position.</p>
<img width="100%" alt="Learning curves and confusion matrix"
 src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">
<table><tr><th>Distance<th>Take<th>Length<th>Use{rows}</table></html>
""".encode(errors="replace")


def draw_confusion(axes: Axes, true_m: ArrayLike, predicted_m: ArrayLike, title: str) -> None:
    labels_m = np.union1d(true_m, predicted_m)
    counts = np.zeros((len(labels_m), len(labels_m)))
    np.add.at(counts, (np.searchsorted(labels_m, true_m), np.searchsorted(labels_m, predicted_m)), 1)
    percent = 100 * counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(percent, cmap="Blues", vmin=0, vmax=100)
    small = len(labels_m) > 8
    for row, column in np.argwhere(percent >= 0.5):
        value = percent[row, column]
        colour = "white" if value > 55 else "black"
        axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, size=5 if small else 9)
    names = [f"{label_m:g}" for label_m in labels_m]
    axes.set_xticks(range(len(names)), names, rotation=90 if small else 0, size=7 if small else 9)
    axes.set_yticks(range(len(names)), names, size=7 if small else 9)
    axes.set(xlabel="predicted (m)", ylabel="true (m)")
    axes.set_title(title, size=10)
