"""A picture of what `analyze` found: distance against time, with zones and alerts. It needs matplotlib."""

import io
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from ssde_live import storage
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.core.messages import Alert, Event, Prediction, SoundMessage
from ssde_live.core.setup import Setup
from ssde_live.errors import ConfigError

MOST_FILES = 24
_FORMATS = ("png", "svg", "pdf")
_MOST_LABELS = 30  # of events in a panel; more would cover each other
_DISTANCE_TICKS_M = (0.25, 0.5, 1, 1.5, 2, 3, 5, 10, 20)


@dataclass
class _Panel:
    title: str
    frames: defaultdict[int, list[tuple[float, ...]]] = field(default_factory=lambda: defaultdict(list))
    positions_m: dict[float, tuple[float, float]] = field(default_factory=dict)  # by time
    kinds: list[tuple[float, str]] = field(default_factory=list)
    alerts_s: list[float] = field(default_factory=list)
    duration_s: float = FRAME_S


class Plot:
    """One panel for each recording, with a floor plan beside it where the inputs have positions."""

    def __init__(self, path: Path, setup: Setup, files: int) -> None:
        """Refuses now what would fail after the analysis."""
        self._format = path.suffix.lower().lstrip(".")
        if self._format not in _FORMATS:
            raise ConfigError(
                f"--plot names the picture to write, and {path} is none. End it in .png, .svg or .pdf."
            )
        if files > MOST_FILES:
            raise ConfigError(
                f"--plot draws up to {MOST_FILES} recordings, and there are {files}. Name fewer."
            )
        storage.check_writable(path)
        self._path = path
        self._setup = setup
        self._panels: list[_Panel] = []

    def begin(self, title: str) -> None:
        self._panels.append(_Panel(title))

    def add(self, messages: list[SoundMessage], done_s: float) -> None:
        panel = self._panels[-1]
        panel.duration_s = max(done_s, FRAME_S)
        for each in messages:
            at_s = each.offset_s or 0
            if isinstance(each, Prediction):
                frame = (
                    at_s + FRAME_S / 2,
                    each.distance_m,
                    *each.interval_m,
                    each.tracked_m,
                    each.uncertain,
                )
                panel.frames[each.channel].append(frame)
                if each.position_m:
                    panel.positions_m[at_s] = each.position_m[:2]
            elif isinstance(each, Alert):
                panel.alerts_s.append(at_s + FRAME_S / 2)
            elif isinstance(each, Event) and each.phase == "end" and each.kind and not each.minor:
                panel.kinds.append((at_s, each.kind))

    def save(self) -> None:
        with rc_context({"text.parse_math": False}):  # a name may hold $
            widths = [11, 4] if self._setup.positions_m else [11]
            figure = Figure(figsize=(sum(widths), 3.4 * len(self._panels)), layout="constrained")
            rows = figure.subplots(len(self._panels), len(widths), squeeze=False, width_ratios=widths)
            for row, panel in zip(rows, self._panels, strict=True):
                self._draw_distances(row[0], panel)
                if self._setup.positions_m:
                    self._draw_floor(row[1], panel)
            figure.savefig(picture := io.BytesIO(), format=self._format, dpi=120)
        storage.write_atomically(self._path, picture.getvalue())

    def _draw_floor(self, axes: Axes, panel: _Panel) -> None:
        if room_m := self._setup.room_m:
            axes.add_patch(Rectangle((0, 0), room_m[0], room_m[1], fill=False, color="0.4"))
        for zone in self._setup.zones:
            if zone.area_m:
                axes.add_patch(Polygon(zone.area_m, color="0.4", alpha=0.15))
                axes.annotate(zone.name, tuple(np.mean(zone.area_m, axis=0)), ha="center", color="0.3")
        for number, (channel, name) in enumerate(self._setup.names.items()):
            if at_m := self._setup.positions_m.get(channel):
                axes.plot(*at_m[:2], "s", color=f"C{number}")
                axes.annotate(name, at_m[:2], (4, 4), textcoords="offset points", fontsize="small")
        x_m, y_m = np.reshape(list(panel.positions_m.values()), (-1, 2)).T
        axes.plot(x_m, y_m, ".", color="black", alpha=0.4)
        axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")

    def _draw_distances(self, axes: Axes, panel: _Panel) -> None:
        axes.set_yscale("log")
        for number, (channel, name) in enumerate(self._setup.names.items()):
            if frames := panel.frames.get(channel):
                _draw_input(axes, np.array(frames), self._setup.hop_s, name, f"C{number}")
        bands = [zone for zone in self._setup.zones if not zone.area_m]
        edges_m = [
            edge_m for zone in bands for edge_m in (zone.over_m, zone.under_m) if 0 < edge_m < math.inf
        ]
        shown_m = [
            1,
            3,
            *edges_m,
            *(m for frames in panel.frames.values() for each in frames for m in each[2:4]),
        ]
        low_m, high_m = min(shown_m) / 1.2, max(shown_m) * 1.3
        for edge_m in set(edges_m):
            axes.axhline(edge_m, color="0.4", linewidth=0.8, linestyle="--")
        for zone in bands:
            middle_m = math.sqrt(max(zone.over_m, low_m) * min(zone.under_m, high_m))
            axes.text(
                1.01, middle_m, zone.name, transform=axes.get_yaxis_transform(), va="center", color="0.3"
            )
        along_the_top = axes.get_xaxis_transform()
        if panel.alerts_s:
            heights = [0.04] * len(panel.alerts_s)
            axes.plot(panel.alerts_s, heights, "^", color="crimson", transform=along_the_top, label="alert")
        for at_s, kind in panel.kinds if len(panel.kinds) <= _MOST_LABELS else ():
            axes.text(at_s, 0.98, kind, transform=along_the_top, va="top", rotation=90, fontsize="small")
        axes.set_yticks(_DISTANCE_TICKS_M, [f"{m:g}" for m in _DISTANCE_TICKS_M])
        axes.yaxis.set_minor_locator(ticker.NullLocator())
        axes.xaxis.set_major_locator(ticker.MaxNLocator(steps=[1, 1.2, 3, 6, 10], integer=True))
        axes.xaxis.set_major_formatter(lambda s, _: f"{s // 3600:.0f}:{s // 60 % 60:02.0f}:{s % 60:02.0f}")
        axes.set(xlim=(0, panel.duration_s), ylim=(low_m, high_m), xlabel="time", ylabel="distance (m)")
        axes.set_title(panel.title, loc="left")
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=6, frameon=False, borderaxespad=0)


def _draw_input(axes: Axes, frames: np.ndarray, hop_s: float, name: str, colour: str) -> None:
    """A dot for each frame, or a cross if uncertain, on its 80% interval. The line is the track."""
    at_s, distance_m, near_m, far_m, tracked_m, is_uncertain = frames.T
    axes.vlines(at_s, near_m, far_m, colour, alpha=0.2)
    for marker, chosen in ((".", is_uncertain == 0), ("x", is_uncertain == 1)):
        axes.plot(at_s[chosen], distance_m[chosen], marker, color=colour, markersize=4)
    after_quiet = np.flatnonzero(np.diff(at_s) > 1.5 * hop_s) + 1
    axes.plot(*(np.insert(each, after_quiet, np.nan) for each in (at_s, tracked_m)), color=colour, label=name)
