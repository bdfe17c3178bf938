"""A recording's predictions or events as a table, printed as they come."""

import statistics
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ssde_live.cli.terminal import printable
from ssde_live.core.messages import Alert, Event, Prediction, SoundMessage, ZoneCrossed

_PREDICTION_ROW = "{:>11}  {:>7}  {:>8}  {:>15}  {:>7}  {:>5}  {:>8}  {:<6}  {}"
_PREDICTION_HEADS = ("time", "channel", "distance", "80% interval", "tracked", "class", "level", "kind", "")
_EVENT_ROW = "{:>11}  {:<6}  {:>8}  {:>7}  {:<11}  {}"
_EVENT_HEADS = ("time", "kind", "lasted", "closest", "motion", "where")


def print_predictions(path: str, messages: Iterable[SoundMessage]) -> None:
    by_channel: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))
    for prediction in (each for each in messages if isinstance(each, Prediction)):
        if not by_channel:
            print(printable(path))
            print_row(_PREDICTION_ROW, *_PREDICTION_HEADS)
        by_channel[prediction.channel].append(prediction.distance_m)
        print_row(
            _PREDICTION_ROW,
            _time(prediction),
            prediction.channel,
            f"{prediction.distance_m:.2f} m",
            "{:.1f} to {:.1f} m".format(*prediction.interval_m),
            f"{prediction.tracked_m:.2f} m",
            f"{prediction.class_m:g} m",
            f"{prediction.level_dbfs:.0f} dBFS",
            prediction.kind or "",
            ", ".join(_remarks(prediction)),
        )
    for channel, distances_m in sorted(by_channel.items()):
        median_m = statistics.median(distances_m)
        print(f"Channel {channel}: median {median_m:.2f} m over {len(distances_m)} frames.")
    if by_channel:
        print()


def print_events(path: str, messages: Iterable[SoundMessage]) -> None:
    """Each event, with its crossings and alerts beneath it. Minor events are only counted."""
    counts: Counter[str] = Counter()
    beneath: list[ZoneCrossed | Alert] = []
    for message in messages:
        if isinstance(message, ZoneCrossed | Alert):
            beneath.append(message)
        elif isinstance(message, Event) and message.phase == "end":
            if not counts:
                print(printable(path))
                print_row(_EVENT_ROW, *_EVENT_HEADS)
            if message.minor and not beneath:
                counts["Minor events, not listed"] += 1
                continue
            counts.update(["Events", *(f"Visits to {visit.zone}" for visit in message.visits)])
            counts.update(f"Alerts for {each.alert}" for each in beneath if isinstance(each, Alert))
            _print_event(message, beneath)
            beneath = []
    if counts:
        print(*(f"{printable(what)}: {count}." for what, count in counts.items()), end="\n\n")


def print_row(row: str, *cells: object) -> None:
    print(row.format(*map(printable, cells)).rstrip())


def _print_event(event: Event, beneath: Sequence[ZoneCrossed | Alert]) -> None:
    print_row(
        _EVENT_ROW,
        _time(event),
        event.kind or "sound",
        f"{event.duration_s:.1f} s",
        f"{event.closest_m:.1f} m",
        event.motion,
        ", ".join([event.nearest_name, *_remarks(event)]),
    )
    for each in beneath:
        told = (
            f"ALERT {each.alert}: {each.text}" if isinstance(each, Alert) else f"{each.action}s {each.zone}"
        )
        print_row("{:>11}    {}", _time(each), told)


def _remarks(message: Prediction | Event) -> Iterable[str]:
    if message.position_m:
        yield "at x {:.1f} m, y {:.1f} m".format(*message.position_m)
    if message.known_source:
        yield f"known as {message.known_source}"
    if message.uncertain:
        yield "uncertain"


def _time(message: SoundMessage) -> str:
    minutes, seconds = divmod(round(message.offset_s or 0, 2), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:05.2f}"
