"""The position stage of one source: from a moment's frames to a `Fix`."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ssde_live.core.distance.belief import Belief
from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.distance.reading import Reading
from ssde_live.core.frames.frame import FRAME_S, Frame
from ssde_live.core.position.cloud import Cloud
from ssde_live.core.position.correlation import Doubles
from ssde_live.core.position.fix import Fix, belief_of
from ssde_live.core.position.grid import Grid
from ssde_live.core.position.layout import Layout, Point
from ssde_live.core.position.learning import LearnedLayout, Scales, Survey
from ssde_live.core.position.multilateration import POINTS, resample
from ssde_live.core.position.search import Search
from ssde_live.core.position.tracks import Sighting, Track, Tracks
from ssde_live.core.position.wiring import DeadInputs, Wiring

WIDEST_RADIUS_M = 2.5
WIDEST_BEARING_DEG = 30.0

_LEAST_RADIUS_M = 0.065  # a head is no point
_LEAST_SPREAD = 0.015  # of log distance, for the same reason
# Past these, what geometry says of a distance is mostly the size of the room. A bar's guess is the less use.
_WIDEST_SPREAD, _WIDEST_RANGE_SPREAD = 0.5, 0.3
_SURE_SHARE, _SURE_SPREAD = 0.85, 0.1
_LEAST_SCORE = 0.8  # for each pair: unrelated sounds reach this by chance
_LEAST_CLOSING_M_PER_S = 0.2
_MOST_SEARCHES = 3  # one is kept for each set of working inputs


class Locator:
    """With fewer than two positions it places nothing, but still gives the calibrations that were learned."""

    def __init__(
        self,
        positions_m: Mapping[int, Point],
        room_m: Point | None = None,
        learned: LearnedLayout | None = None,
        *,
        model: Model,
    ) -> None:
        """The positions have passed `check_layout`. What was learned with other positions is dropped."""
        self._positions_m = dict(sorted(positions_m.items()))
        self._room_m = room_m
        self._model_id = model.id
        self._stored = learned if learned and learned.holds_for(positions_m) else LearnedLayout()
        self._scales, self._survey = Scales(model, self._stored), Survey(self._positions_m, self._stored)
        self._tracks = Tracks()
        self._searches: dict[tuple[int, ...], tuple[Search, Wiring]] = {}
        self._wiring: Wiring | None = None
        self._dead = DeadInputs()
        self._hop_s = FRAME_S

    @property
    def fault(self) -> str | None:
        """What is wrong with the inputs or their coordinates, and the fix."""
        return (self._wiring and self._wiring.fault) or self._dead.fault

    def calibration(self, channel: int) -> Calibration | None:
        """The input's self-calibration, once enough has been heard."""
        return self._scales.calibration(channel)

    def forget_calibration(self, channel: int) -> None:
        """For an input whose microphone has been moved."""
        self._scales.forget(channel)

    def learned(self) -> LearnedLayout:
        refined_m = self._survey.microphones_m(list(self._positions_m)).round(4).tolist()
        return LearnedLayout(
            positions_m=self._stored.positions_m | self._positions_m,
            refined_m=self._stored.refined_m | dict(zip(self._positions_m, refined_m, strict=True)),
            model_id=self._model_id,
            bands=self._scales.bands,
        ).model_copy(deep=True)

    def end_tracks(self) -> None:
        """The next sound owes nothing to where the last one was."""
        self._tracks.end()
        for search, _ in self._searches.values():
            search.forget()

    def locate(self, frames: Mapping[int, Frame], readings: Mapping[int, Reading]) -> Fix | None:
        """Both are by channel. None in quiet, or if nothing at all can be told."""
        placed = {channel: frames[channel] for channel in self._positions_m if channel in frames}
        if len(placed) < 2 or not any(frame.gating.passed for frame in placed.values()):
            return None
        self._dead.update(placed)
        channels = [channel for channel in placed if channel not in self._dead.channels]
        if len(channels) < 2:
            return None
        search, self._wiring = self._search(channels)
        frame = placed[channels[0]]
        self._hop_s = frame.hop_s
        microphones_m = self._survey.microphones_m(channels)
        samples = np.stack([placed[channel].samples for channel in channels])
        estimates = (readings[channel].estimate for channel in channels)
        heard = {row: belief_of(each) for row, each in enumerate(estimates) if each}
        finding = search.find(samples, microphones_m, heard, frame.offset_s, frame.hop_s)
        is_trusted = self._wiring.trusts(finding, samples)
        if self._wiring.fault:
            return None

        cloud = Cloud(
            finding.points_m, finding.strays_m if is_trusted else _anywhere_m(search.grid), microphones_m
        )
        is_sure = cloud.peak_share >= _SURE_SHARE
        if not is_sure and finding.score < _LEAST_SCORE * len(search.grid.layout.first):
            return None
        distances = {
            channel: Belief(belief.log_m, math.hypot(belief.spread, _LEAST_SPREAD))
            for channel, belief in zip(channels, cloud.distances(), strict=True)
        }
        is_measured = max(belief.spread for belief in distances.values()) < _SURE_SPREAD
        if heard and not is_measured:
            cloud.weigh(heard)
        place_m = cloud.place_m()
        if is_sure and is_measured and len(channels) > 3 and not search.grid.layout.is_compact:
            self._survey.add(channels, finding.arrivals, place_m)
        sighting = Sighting(
            frame.offset_s, place_m[:2], cloud.floor_covariance(place_m), finding.velocity_m_per_s
        )
        track = self._tracks.assign(sighting, is_sure=is_sure)
        return self._fix(search.grid.layout, cloud, place_m, distances, track)

    def teach(self, fix: Fix, readings: Mapping[int, Reading]) -> None:
        """Lets the latest moment's sure distances calibrate the inputs. Call it for a person's speech."""
        for channel, belief in fix.distances.items():
            reading = readings[channel]
            if belief.spread < _SURE_SPREAD and reading.usable and reading.observation:
                self._scales.add(channel, belief.log_m, reading.observation, self._hop_s)

    def _search(self, channels: list[int]) -> tuple[Search, Wiring]:
        found = self._searches.pop(tuple(channels), None)
        if found is None:
            search = Search(
                Layout({channel: self._positions_m[channel] for channel in channels}, self._room_m)
            )
            found = search, Wiring(search.grid)
        self._searches = {tuple(channels): found} | dict(list(self._searches.items())[: _MOST_SEARCHES - 1])
        return found

    def _fix(
        self,
        layout: Layout,
        cloud: Cloud,
        place_m: Doubles,
        distances: dict[int, Belief],
        track: Track | None,
    ) -> Fix:
        channels = layout.channels
        bearing_deg, doubt_deg = cloud.bearing_deg(np.mean(list(self._positions_m.values()), axis=0))
        nearest = cloud.nearest()
        widest = _WIDEST_RANGE_SPREAD if layout.is_compact or layout.is_line else _WIDEST_SPREAD
        if layout.is_compact and not layout.is_bar:
            distances = {}
        fix = Fix(
            bearing_deg=bearing_deg if doubt_deg <= WIDEST_BEARING_DEG else None,
            nearest_channel=None if nearest is None else channels[nearest],
            track_id=track.id if track else None,
            distances={channel: each for channel, each in distances.items() if each.spread <= widest},
        )
        radius_m = math.hypot(cloud.radius_m(place_m), _LEAST_RADIUS_M)
        if radius_m > WIDEST_RADIUS_M or (layout.is_compact and fix.bearing_deg is None):
            return fix
        x, y, z = place_m.tolist()
        fix = replace(fix, position_m=(x, y, z), radius_m=radius_m)
        if track is None:
            return fix
        velocity = track.velocity_m_per_s()
        towards_m = layout.microphones_m - place_m
        closing = towards_m[:, :2] @ velocity / (np.linalg.norm(towards_m, axis=1) + 1e-6)
        closing[abs(closing) < _LEAST_CLOSING_M_PER_S] = 0
        return replace(
            fix,
            velocity_m_per_s=(float(velocity[0]), float(velocity[1])),
            closing_m_per_s=dict(zip(channels, closing.tolist(), strict=True)),
        )


def _anywhere_m(grid: Grid) -> Doubles:
    """Strays for a place that is under suspicion: one chance in three that the sound was anywhere else."""
    return grid.cells_m[resample(np.exp(grid.log_prior), POINTS // 2)]
