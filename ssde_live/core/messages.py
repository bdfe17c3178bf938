"""Everything that goes over the wire. These names are the public interface."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, PlainSerializer, TypeAdapter

from ssde_live.core.distance.calibration import Calibration
from ssde_live.core.distance.reading import Estimate
from ssde_live.core.events.grouping import Phase
from ssde_live.core.events.motion import Motion
from ssde_live.states import State

PROTOCOL_VERSION = 1


def _plain(label_m: float) -> int | float:
    return int(label_m) if label_m == int(label_m) else label_m


Label = Annotated[float, PlainSerializer(_plain)]  # 2, not 2.0
Metres = Annotated[float, PlainSerializer(lambda metres: round(metres, 2), float)]
Seconds = Annotated[float, PlainSerializer(lambda seconds: round(seconds, 3), float)]
Decibels = Annotated[float, PlainSerializer(lambda decibels: round(decibels, 1), float)]
Share = Annotated[float, PlainSerializer(lambda share: round(share, 4), float)]


class ModelInfo(BaseModel):
    name: str
    id: str
    labels_m: tuple[Label, ...]


class SourceInfo(BaseModel):
    name: str
    channels: tuple[int, ...]


class ZoneInfo(BaseModel):
    name: str
    over_m: Label | None
    under_m: Label | None
    channel: int | None


class Hello(BaseModel):
    """The first message of a connection."""

    type: Literal["hello"] = "hello"
    protocol: int = PROTOCOL_VERSION
    name: str
    model: ModelInfo
    sources: list[SourceInfo]
    hop_s: float
    zones: list[ZoneInfo]


class Prediction(BaseModel):
    """One frame's distance. A live one has `time`; one from `analyze` has `offset_s`."""

    type: Literal["prediction"] = "prediction"
    seq: int
    time: str | None = None
    offset_s: Seconds | None = None
    source: str
    channel: int
    class_m: Label
    probabilities: dict[str, Share]
    distance_m: Metres
    interval_m: tuple[Metres, Metres]
    tracked_m: Metres
    uncertain: bool
    level_dbfs: Decibels

    @classmethod
    def of(cls, estimate: Estimate, level_dbfs: float, seq: int, source: str, channel: int) -> Self:
        return cls(
            seq=seq,
            source=source,
            channel=channel,
            class_m=estimate.class_m,
            probabilities={str(_plain(label)): share for label, share in estimate.probabilities.items()},
            distance_m=estimate.distance_m,
            interval_m=estimate.interval_m,
            tracked_m=estimate.tracked_m,
            uncertain=estimate.uncertain,
            level_dbfs=level_dbfs,
        )


class Status(BaseModel):
    """One channel's health. The levels are null while no audio arrives."""

    type: Literal["status"] = "status"
    time: str
    source: str
    channel: int
    name: str
    state: State
    detail: str | None
    paused: bool
    level_dbfs: Decibels | None
    threshold_dbfs: Decibels | None
    calibrated: bool
    calibration_set_aside: bool
    heard_s: Seconds
    dropped_s: Seconds


class RoomChanged(BaseModel):
    """The microphone seems to have been moved."""

    type: Literal["room_changed"] = "room_changed"
    time: str
    source: str
    channel: int


class Event(BaseModel):
    """One sound, however many channels hear it. Its end sums up the whole of it."""

    type: Literal["event"] = "event"
    id: int
    phase: Phase
    time: str
    source: str
    started: str
    ended: str | None
    duration_s: Seconds
    channels: tuple[int, ...]
    nearest_channel: int
    nearest_name: str
    tracked_m: Metres
    closest_m: Metres
    peak_dbfs: Decibels
    motion: Motion
    uncertain: bool
    zones: tuple[str, ...]
    current_zones: tuple[str, ...]


class ZoneCrossed(BaseModel):
    """A sound has entered or left a zone."""

    type: Literal["zone"] = "zone"
    time: str
    source: str
    zone: str
    action: Literal["enter", "leave"]
    event_id: int

    @classmethod
    def of(cls, event: Event, zone: str) -> Self:
        action: Literal["enter", "leave"] = "enter" if zone in event.current_zones else "leave"
        return cls(time=event.time, source=event.source, zone=zone, action=action, event_id=event.id)


Message = Hello | Prediction | Status | RoomChanged | Event | ZoneCrossed


def encode(message: Message) -> str:
    return message.model_dump_json(exclude_none=isinstance(message, Prediction))


def message_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    heading = {"$schema": dialect, "title": "ssde-live message", "type": "object", "required": ["type"]}
    return heading | TypeAdapter(Message).json_schema(mode="serialization")


class EventPage(BaseModel):
    events: list[Event]
    next: str | None


class PauseStatus(BaseModel):
    paused: bool
    until: str | None
    note: str | None


class MqttHealth(BaseModel):
    connected: bool = False
    detail: str | None = None
    dropped_events: int = 0


class Health(BaseModel):
    state: State
    detail: str | None
    channels: list[Status]
    subscribers: int
    dropped_subscribers: int
    paused: bool
    history_fault: str | None
    dropped_events: int
    mqtt: MqttHealth | None


class CalibrationInfo(BaseModel):
    distances_m: tuple[Label, ...]
    expected_error: Share
    expected_frame_accuracy: Share

    @classmethod
    def of(cls, calibration: Calibration) -> Self:
        return cls.model_validate(calibration, from_attributes=True)


class TakeInfo(BaseModel):
    distance_m: Label
    state: Literal["recording", "done", "refused"]
    progress: Share
    reason: str | None


class CalibrationStatus(BaseModel):
    in_use: CalibrationInfo | None
    takes: list[TakeInfo]
    note: str | None = None
