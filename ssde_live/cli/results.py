"""Prints what `analyze` finds, file by file, with a progress bar for the long ones."""

import itertools
import sys
from collections.abc import Iterable, Iterator

from ssde_live.analysis.analyzer import Batch
from ssde_live.cli.display import progress_bar
from ssde_live.cli.table import print_table
from ssde_live.cli.terminal import print_error, printable
from ssde_live.core.messages import Prediction, encode
from ssde_live.errors import AudioError

_LONG_FILE_S = 120


class ResultPrinter:
    def __init__(self, *, as_json: bool) -> None:
        self.has_failed = False
        self._as_json = as_json
        self._seq = itertools.count(1)
        self._bar = progress_bar(is_shown=sys.stderr.isatty(), above_stdout=sys.stdout.isatty())
        self._task = self._bar.add_task("")

    def print_file(self, path: str, batches: Iterable[Batch]) -> None:
        self._bar.reset(self._task, description=printable(path))
        try:
            if self._as_json:
                for prediction in self._predictions(batches):
                    print(encode(prediction))
            else:
                print_table(path, self._predictions(batches))
        except AudioError as error:
            sys.stdout.flush()
            print_error(error)
            self.has_failed = True
        finally:
            if self._bar.live.is_started:
                self._bar.stop()

    def _predictions(self, batches: Iterable[Batch]) -> Iterator[Prediction]:
        for batch in batches:
            for prediction in batch.predictions:
                prediction.seq = next(self._seq)
                yield prediction
            self._bar.update(self._task, completed=batch.done_s, total=batch.total_s)
            if (batch.total_s or batch.done_s) > _LONG_FILE_S:
                self._bar.start()
