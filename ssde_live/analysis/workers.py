"""Shares files out among the cores, and hands back their results in order.

A worker writes its batches to a temporary file, which is read when that recording's turn comes. So no
worker waits for an earlier recording, and a long one costs no memory.
"""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ssde_live.analysis.analyzer import Analyzer, Batch
from ssde_live.errors import SsdeError, StorageError

FILES_AHEAD_PER_WORKER = 16
_POLL_S = 0.05

_analyzer: Analyzer  # a worker's own


def usable_cores() -> int:
    """One, outside Linux: workers are forked, so that they start with the model loaded."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


def analyze_all(
    analyzer: Analyzer, paths: Sequence[str], cores: int
) -> Generator[Iterator[Batch], None, None]:
    """Each file's batches, which raise that file's error. Closing the generator ends the workers."""
    workers = min(cores, len(paths))
    if workers < 2:
        yield from map(analyzer.batches, paths)
        return
    with ExitStack() as stack, _explaining_faults():
        fork = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(workers, fork, _start_worker, (analyzer,))
        stack.callback(pool.shutdown, cancel_futures=True)
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ssde-live-"))
        ahead: deque[Iterator[Batch]] = deque()
        for number, path in enumerate(paths):
            spool = Path(folder, str(number))
            spool.touch()
            ahead.append(_read_spool(spool, pool.submit(_write_spool, path, spool)))
            if len(ahead) == FILES_AHEAD_PER_WORKER * workers:
                yield ahead.popleft()
        yield from ahead


def _start_worker(analyzer: Analyzer) -> None:
    global _analyzer
    _analyzer = analyzer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _write_spool(path: str, spool: Path) -> None:
    with spool.open("r+b") as file:
        for batch in _analyzer.batches(path):
            if not spool.exists():  # the parent has given up
                return
            pickle.dump(batch, file)
            file.flush()


def _read_spool(spool: Path, job: Future[None]) -> Iterator[Batch]:
    with _explaining_faults(), spool.open("rb") as file:
        while True:
            was_done, position = job.done(), file.tell()
            try:
                yield pickle.load(file)
            except (EOFError, pickle.UnpicklingError):  # the next batch is not whole yet
                if was_done:
                    break
                file.seek(position)
                wait([job], _POLL_S)
        spool.unlink()
        job.result()


@contextmanager
def _explaining_faults() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise SsdeError("A worker process died. Analyze the remaining files one at a time.") from None
    except OSError as error:
        raise StorageError(
            f"Cannot keep results in the temporary folder: {error.strerror}. Set TMPDIR to another."
        ) from None
