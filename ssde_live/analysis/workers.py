"""Shares recordings out among the cores, and hands back their results in order.

A worker writes its results to a temporary file, which is read once it is whole and its turn has come. So no
worker waits for an earlier recording, and a long one costs no memory.
"""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ssde_live.errors import SsdeError, StorageError

JOBS_AHEAD_PER_WORKER = 16

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_work: Callable[[Any], Iterator[Any]]  # a worker's own


def usable_cores() -> int:
    """One, outside Linux: workers are forked, so that they start with the model loaded."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


def share_out(
    work: Callable[[_Job], Iterator[_Result]], jobs: Sequence[_Job], cores: int
) -> Generator[Iterator[_Result], None, None]:
    """Each job's results, followed by its error if it had one. Closing the generator ends the workers."""
    workers = min(cores, len(jobs))
    if workers < 2:
        yield from map(work, jobs)
        return
    with ExitStack() as stack, _explaining_faults():
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (work,))
        stack.callback(pool.shutdown, cancel_futures=True)
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ssde-live-"))
        ahead: deque[Iterator[_Result]] = deque()
        for number, job in enumerate(jobs):
            spool = Path(folder, str(number))
            spool.touch()
            ahead.append(_read_spool(spool, pool.submit(_write_spool, job, spool)))
            if len(ahead) == JOBS_AHEAD_PER_WORKER * workers:
                yield ahead.popleft()
        yield from ahead


def _start_worker(work: Callable[[Any], Iterator[Any]]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _write_spool(job: object, spool: Path) -> SsdeError | None:
    """Returns the job's own error, which belongs after the results that came before it."""
    with spool.open("r+b") as file:
        try:
            for result in _work(job):
                if not spool.exists():  # the parent has given up
                    break
                pickle.dump(result, file)
        except SsdeError as error:
            return error
    return None


def _read_spool(spool: Path, written: Future[SsdeError | None]) -> Iterator[Any]:
    with _explaining_faults():
        error = written.result()
        with spool.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)
        spool.unlink()
    if error:
        raise error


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
