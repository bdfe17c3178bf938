"""One second of all of a source's inputs, with what each stage has made of it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ssde_live.core.distance.reading import Estimate, Reading
from ssde_live.core.frames.frame import Frame
from ssde_live.core.messages import stamp
from ssde_live.core.position.fix import Fix
from ssde_live.core.position.layout import Point


@dataclass(frozen=True, slots=True, kw_only=True)
class Moment:
    offset_s: float
    hop_s: float
    started: datetime | None
    """The wall time of `offset_s`. A recording has none."""
    frames: dict[int, Frame]
    """By channel, like `readings`."""
    readings: dict[int, Reading]
    are_calibrated: bool = False
    """Every input's distances are in true metres, so they can be compared."""
    kind: str | None = None
    """As the input that hears it best takes it. None in quiet, or without a model of kinds."""
    kind_probability: float = 0.0
    known_source: str | None = None
    fix: Fix | None = None
    """What geometry tells, where the inputs have positions."""

    @property
    def position_m(self) -> Point | None:
        return self.fix.position_m if self.fix else None

    @property
    def radius_m(self) -> float | None:
        return self.fix.radius_m if self.fix else None

    @property
    def nearest_channel(self) -> int | None:
        return self.fix.nearest_channel if self.fix else None

    @property
    def track_id(self) -> int | None:
        return self.fix.track_id if self.fix else None

    @property
    def estimates(self) -> dict[int, Estimate]:
        """Of the inputs whose gate it passed."""
        return {channel: each.estimate for channel, each in self.readings.items() if each.estimate}

    def stamp(self, after_s: float = 0.0) -> str | None:
        return stamp(self.started + timedelta(seconds=after_s)) if self.started else None
