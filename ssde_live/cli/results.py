"""Prints what `analyze` finds, file by file, with a progress bar where there is much to hear."""

import itertools
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

from ssde_live.analysis.analyzer import Batch
from ssde_live.cli.display import progress_bar
from ssde_live.cli.table import print_events, print_predictions
from ssde_live.cli.terminal import print_error, printable
from ssde_live.core.messages import Alert, Event, Prediction, SoundMessage, ZoneCrossed, encode
from ssde_live.errors import AudioError
from ssde_live.history import spreadsheet

if TYPE_CHECKING:
    from ssde_live.analysis.plot import Plot

Form = Literal["table", "json", "csv"]

_LONG_S = 120
_PREDICTION_COLUMNS = (
    *("seq", "source", "file", "offset_s", "channel", "distance_m", "from_m", "to_m", "tracked_m", "class_m"),
    *("uncertain", "level_dbfs", "kind", "kind_probability", "known_source", "method"),
    *("x_m", "y_m", "z_m", "radius_m", "bearing_deg"),
)
_EVENT_COLUMNS = (
    *("id", "source", "file", "offset_s", "type"),
    *(name for name in spreadsheet.EVENT_COLUMNS if name not in ("id", "source", "started", "ended")),
    *("event_id", "zone", "action", "alert", "channel", "distance_m", "text"),
)


class ResultPrinter:
    def __init__(self, form: Form, files: int, plot: "Plot | None", *, has_events: bool) -> None:
        self.has_failed = False
        self._form = form
        self._has_events = has_events
        self._plot = plot
        self._seq = itertools.count(1)
        self._last_id = 0
        self._files, self._files_done = files, 0
        self._bar = progress_bar(is_shown=sys.stderr.isatty(), above_stdout=sys.stdout.isatty())
        self._task = self._bar.add_task("", total=files)
        self._columns = _EVENT_COLUMNS if has_events else _PREDICTION_COLUMNS
        if form == "csv":
            # Excel needs the mark in a file, and the next program in a pipe would trip over it.
            is_file = sys.stdout.seekable() and not sys.stdout.isatty() and sys.stdout.encoding == "utf-8"
            print(spreadsheet.BYTE_ORDER_MARK if is_file else "", end=spreadsheet.csv_text([self._columns]))

    def print_file(self, path: str, batches: Iterable[Batch]) -> None:
        self._bar.update(self._task, description=printable(path), completed=self._files_done)
        if self._files > 1:
            self._bar.start()
        if self._plot:
            self._plot.begin(printable(path))
        try:
            self._print(path, self._messages(path, batches))
        except AudioError as error:
            sys.stdout.flush()
            print_error(error)
            self.has_failed = True
        self._files_done += 1

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def _print(self, path: str, messages: Iterator[SoundMessage]) -> None:
        if self._form == "table":
            (print_events if self._has_events else print_predictions)(path, messages)
            return
        for message in filter(self._is_wanted, messages):
            if self._form == "json":
                print(encode(message))
            else:
                values = message.model_dump(mode="json")
                values["file"] = message.file or message.source
                print(end=spreadsheet.csv_text([spreadsheet.cells(values, self._columns)]))

    def _is_wanted(self, message: SoundMessage) -> bool:
        if not self._has_events:
            return isinstance(message, Prediction)
        if self._form == "json":
            return isinstance(message, Prediction | Event | ZoneCrossed | Alert)
        return isinstance(message, ZoneCrossed | Alert) or (
            isinstance(message, Event) and message.phase == "end"
        )

    def _messages(self, path: str, batches: Iterable[Batch]) -> Iterator[SoundMessage]:
        ids_before, is_silent, louder_channels = self._last_id, True, []
        for batch in batches:
            if self._plot:
                self._plot.add(batch.messages, batch.done_s)
            for message in batch.messages:
                yield self._renumbered(message, ids_before)
            is_silent, louder_channels = is_silent and not batch.messages, batch.louder_channels
            self._show_progress(batch)
        if is_silent and (louder_channels or self._form == "table"):
            told = f"{printable(path)}: no sound passed the gate.{_advice(louder_channels)}"
            print(told, file=sys.stdout if self._form == "table" else sys.stderr)

    def _renumbered(self, message: SoundMessage, ids_before: int) -> SoundMessage:
        """So that `seq` and ids run on from file to file."""
        if isinstance(message, Prediction):
            message.seq = next(self._seq)
        if isinstance(message, Event | Alert):
            message = message.model_copy(update={"id": message.id + ids_before})
            self._last_id = max(self._last_id, message.id)
        if isinstance(message, ZoneCrossed | Alert) and message.event_id:
            message.event_id += ids_before
        return message

    def _show_progress(self, batch: Batch) -> None:
        share = min(batch.done_s / batch.total_s, 1) if batch.total_s else 0
        self._bar.update(self._task, completed=self._files_done + share)
        if (batch.total_s or 0) > _LONG_S:
            self._bar.start()


def _advice(louder_channels: list[int]) -> str:
    listed = ",".join(map(str, louder_channels))
    return f" There is sound on channel {listed}: try --channels {listed}." if listed else ""
