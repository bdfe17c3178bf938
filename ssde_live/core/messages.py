"""Everything that goes over the wire. These names are the public interface."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, PlainSerializer, TypeAdapter

from ssde_live.states import State

PROTOCOL_VERSION = 1

Phase = Literal["start", "update", "end"]
Motion = Literal["approaching", "receding", "still"]


def _plain(label_m: float) -> int | float:
    return int(label_m) if label_m == int(label_m) else label_m


def label_text(label_m: float) -> str:
    return str(_plain(label_m))


Label = Annotated[float, PlainSerializer(_plain)]  # 2, not 2.0
Metres = Annotated[float, PlainSerializer(lambda metres: round(metres, 2), float)]
Seconds = Annotated[float, PlainSerializer(lambda seconds: round(seconds, 3), float)]
Decibels = Annotated[float, PlainSerializer(lambda decibels: round(decibels, 1), float)]
Share = Annotated[float, PlainSerializer(lambda share: round(share, 4), float)]
Degrees = Annotated[float, PlainSerializer(lambda degrees: round(degrees, 1) % 360, float)]
Position = tuple[Metres, Metres, Metres]


def stamp(moment: datetime) -> str:
    """As 2027-01-02T13:00:01.000Z."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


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
    source: str | None = None
    area_m: tuple[tuple[Metres, Metres], ...] | None = None


class AlertInfo(BaseModel):
    """A rule, without the addresses that it notifies."""

    name: str
    source: str | None
    zone: str | None
    kinds: tuple[str, ...] | None
    hours: str | None
    cooldown_s: Label
    not_hearing_s: Label | None
    notifies: bool


class Layout(BaseModel):
    """Where a source's microphones stand."""

    source: str
    room_m: Position | None
    positions_m: dict[int, Position]


class Hello(BaseModel):
    """The first message of a connection."""

    type: Literal["hello"] = "hello"
    protocol: int = PROTOCOL_VERSION
    name: str
    model: ModelInfo
    sources: list[SourceInfo]
    hop_s: float
    zones: list[ZoneInfo]
    alerts: list[AlertInfo] = []
    layouts: list[Layout] = []
    kinds: tuple[str, ...] = ()


class Prediction(BaseModel):
    """One frame's distance. Like every message about a sound, it has `time` if live, else `offset_s`."""

    type: Literal["prediction"] = "prediction"
    seq: int
    time: str | None = None
    offset_s: Seconds | None = None
    source: str
    file: str | None = None
    channel: int
    class_m: Label
    probabilities: dict[str, Share]
    distance_m: Metres
    interval_m: tuple[Metres, Metres]
    tracked_m: Metres
    uncertain: bool
    level_dbfs: Decibels
    kind: str | None = None
    kind_probability: Share | None = None
    known_source: str | None = None
    method: Literal["reverberation", "geometry"] = "reverberation"
    position_m: Position | None = None
    radius_m: Metres | None = None
    bearing_deg: Degrees | None = None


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
    self_calibrated: bool = False
    warning: str | None = None
    processing: str | None = None
    layout_fault: str | None = None


class RoomChanged(BaseModel):
    """The microphone seems to have been moved."""

    type: Literal["room_changed"] = "room_changed"
    time: str | None = None
    offset_s: Seconds | None = None
    source: str
    file: str | None = None
    channel: int


class Visit(BaseModel):
    """One stay of a sound in a zone."""

    zone: str
    started: str | None
    after_s: Seconds
    """From the start of the event."""
    duration_s: Seconds
    kind: str | None
    closest_m: Metres
    channel: int
    name: str


class TrackPoint(BaseModel):
    after_s: Seconds
    distance_m: Metres
    position_m: Position | None


class Event(BaseModel):
    """One sound, however many channels hear it. Its end sums up the whole of it."""

    type: Literal["event"] = "event"
    id: int
    phase: Phase
    time: str | None = None
    offset_s: Seconds | None = None
    """Where it started, in every phase."""
    source: str
    file: str | None = None
    started: str | None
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
    kind: str | None = None
    known_source: str | None = None
    minor: bool = False
    """Background, such as wind, a click or a known source."""
    position_m: Position | None = None
    radius_m: Metres | None = None
    alerts: tuple[str, ...] = ()
    visits: tuple[Visit, ...] = ()
    track: tuple[TrackPoint, ...] = ()
    """Only at the end."""


class ZoneCrossed(BaseModel):
    """A sound has entered or left a zone."""

    type: Literal["zone"] = "zone"
    time: str | None = None
    offset_s: Seconds | None = None
    source: str
    file: str | None = None
    zone: str
    action: Literal["enter", "leave"]
    event_id: int
    kind: str | None = None


class Alert(BaseModel):
    """A rule has matched a sound, or an input that has stopped hearing."""

    type: Literal["alert"] = "alert"
    id: int
    time: str | None = None
    offset_s: Seconds | None = None
    alert: str
    source: str
    file: str | None = None
    channel: int
    kind: str | None = None
    zone: str | None = None
    distance_m: Metres | None = None
    position_m: Position | None = None
    uncertain: bool = False
    event_id: int | None = None
    text: str
    """What happened, as a sentence for people."""


SoundMessage = Prediction | RoomChanged | Event | ZoneCrossed | Alert
"""What a `Listener` gives."""
Message = Hello | Status | SoundMessage


def encode(message: Message) -> str:
    absent = {name for name in ("time", "offset_s", "file") if getattr(message, name, "") is None}
    return message.model_dump_json(exclude=absent)


def message_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    heading = {"$schema": dialect, "title": "ssde-live message", "type": "object", "required": ["type"]}
    return heading | TypeAdapter(Message).json_schema(mode="serialization")


class PauseStatus(BaseModel):
    paused: bool
    until: str | None
    note: str | None


class MqttHealth(BaseModel):
    connected: bool = False
    detail: str | None = None
    dropped_events: int = 0


class NotificationHealth(BaseModel):
    """How sending goes for one rule."""

    alert: str
    sent: int = 0
    failed: int = 0
    dropped: int = 0
    detail: str | None = None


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
    notifications: list[NotificationHealth] = []
