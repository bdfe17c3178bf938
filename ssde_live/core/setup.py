"""What a `Listener` is told of its source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.model import Model
from ssde_live.core.events.alerts import Rule
from ssde_live.core.events.zones import Zone
from ssde_live.core.frames.frame import FRAME_S
from ssde_live.core.position.layout import Point
from ssde_live.core.recognition.kinds import KindModel
from ssde_live.core.recognition.known_source import KnownSource
from ssde_live.limits import QUIET_S


@dataclass(frozen=True, kw_only=True)
class InputSetup:
    name: str | None = None
    threshold_dbfs: float | None = None
    """None follows the noise floor."""
    calibration: Calibration | None = None
    position_m: Point | None = None


@dataclass(frozen=True, kw_only=True)
class Setup:
    model: Model
    inputs: Mapping[int, InputSetup]
    """By channel, in the order of a block's rows."""
    source: str = "audio"
    file: str | None = None
    """The recording that is heard, where `source` is another name."""
    hop_s: float = FRAME_S
    quiet_s: float = QUIET_S
    room_m: Point | None = None
    zones: Sequence[Zone] = ()
    rules: Sequence[Rule] = ()
    kinds: KindModel | None = None
    known_sources: Sequence[KnownSource] = ()

    @property
    def names(self) -> dict[int, str]:
        return {channel: each.name or f"Channel {channel}" for channel, each in self.inputs.items()}

    @property
    def positions_m(self) -> dict[int, Point]:
        return {channel: each.position_m for channel, each in self.inputs.items() if each.position_m}
