"""Where a layout can place a sound, worked out from its coordinates alone."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel

from ssde_live.core.position.correlation import Doubles
from ssde_live.core.position.layout import Layout, Point

_CELLS = 24  # along the longer side
_WIDEST_RADIUS_M = 1.0
_MOUTH_M, _MOUTH_SPREAD_M = 1.45, 0.3
_EARSHOT_M = 7.0  # farther off, the direct sound of a voice is mostly lost in an ordinary room's echoes
_ECHO_M_PER_M = 0.0005  # the error that echoes add to a path, for each metre of it
_RADIUS_PER_SPREAD = 1.3  # the circle that holds 80%, against the root mean square miss
_ROUND_A_BAR_M, _ROUND_THE_REST_M = 4.0, 3.0  # what is drawn where the room is not given


class Coverage(BaseModel):
    origin_m: tuple[float, float]
    """The low corner of the first cell."""
    step_m: float
    radius_m: list[list[float | None]]
    """Rows along y of cells along x: the radius to expect, or None where geometry cannot place a sound."""
    summary: str


def coverage(positions_m: Mapping[int, Point], room_m: Point | None) -> Coverage:
    """The positions have passed `check_layout`."""
    if len(positions_m) < 2:
        summary = "One microphone cannot place a sound. Give two or more inputs a position_m."
        return Coverage(origin_m=(0, 0), step_m=1, radius_m=[], summary=summary)
    layout = Layout(positions_m, room_m)
    margin_m = _ROUND_A_BAR_M if layout.is_compact or layout.is_line else _ROUND_THE_REST_M
    flat_m = layout.microphones_m[:, :2]
    origin_m = np.zeros(2) if room_m else flat_m.min(axis=0) - margin_m
    size_m = np.array(room_m[:2]) if room_m else np.ptp(flat_m, axis=0) + 2 * margin_m
    step_m = size_m.max() / _CELLS
    xs, ys = (
        origin_m[axis] + (np.arange(max(round(size_m[axis] / step_m), 1)) + 0.5) * step_m for axis in (0, 1)
    )
    spots_m = np.stack(np.meshgrid(xs, ys), axis=2).reshape(-1, 2)
    radii_m = _radii_m(layout, spots_m)
    is_placed = radii_m <= _WIDEST_RADIUS_M
    cells = [round(radius_m, 2) if radius_m <= _WIDEST_RADIUS_M else None for radius_m in radii_m.tolist()]
    return Coverage(
        origin_m=(origin_m[0], origin_m[1]),
        step_m=step_m,
        radius_m=[cells[start : start + len(xs)] for start in range(0, len(cells), len(xs))],
        summary=_summary(layout, radii_m[is_placed], is_placed.mean(), step_m),
    )


def _radii_m(layout: Layout, spots_m: Doubles) -> Doubles:
    """The Cramér-Rao bound for a mouth at each spot, with its height and the time of its sound unknown."""
    height_m = _MOUTH_M if layout.has_floor else layout.centre_m[2]
    offsets_m = np.column_stack([spots_m, np.full(len(spots_m), height_m)])[:, None] - layout.microphones_m
    paths_m = np.linalg.norm(offsets_m, axis=2, keepdims=True) + 1e-6
    weights = (paths_m < _EARSHOT_M) / np.hypot(layout.tape_m, _ECHO_M_PER_M * paths_m)
    slopes = np.concatenate([offsets_m / paths_m, np.ones_like(paths_m)], axis=2) * weights
    information = slopes.swapaxes(1, 2) @ slopes + np.diag([1e-3, 1e-3, _MOUTH_SPREAD_M**-2, 1e-3])
    covariances = np.linalg.inv(information)
    radii_m: Doubles = _RADIUS_PER_SPREAD * np.sqrt(covariances[:, 0, 0] + covariances[:, 1, 1])
    if (layout.is_compact and not layout.is_bar) or (layout.is_line and layout.front is None):
        radii_m[:] = math.inf
    elif layout.front is not None:
        radii_m[(spots_m - layout.centre_m[:2]) @ layout.front < 0] = math.inf
    return radii_m


def _summary(layout: Layout, radii_m: Doubles, share: float, step_m: float) -> str:
    count, area_m2 = len(layout.channels), len(radii_m) * step_m**2
    side = " They are in a line, so a sound behind them is taken for its mirror image in front." * (
        layout.front is not None
    )
    if np.ptp(layout.microphones_m[:, :2], axis=0).max() < 0.02:
        return "These microphones are one above another, so they give no bearing. Set them side by side."
    if layout.is_compact and not layout.is_bar:
        return (
            f"These {count} microphones give a bearing, and with the distance from reverberation a rough "
            f"position.{side} To measure distances, spread three or more over a metre or more."
        )
    if not len(radii_m):
        return (
            f"These {count} microphones tell which of them is nearest, but cannot place a sound. That takes "
            f"three within {_EARSHOT_M:g} m of it, not all in a line across the room."
        )
    where = f"{share:.0%} of the room" if layout.room_m else f"about {area_m2:.0f} m² of floor"
    return (
        f"These {count} microphones can place a sound over {where}, typically to within "
        f"{max(np.median(radii_m), 0.1):.1f} m.{side}"
    )
