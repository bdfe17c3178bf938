"""Runs the command and the baseline as programs, and reads what they cost."""

import re
import resource
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from support.daemon import COMMAND, environment


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def cost_of(*arguments, command=COMMAND, **options):
    """Of `ssde-live ARGUMENTS`, from start to exit. The CPU includes its workers'."""
    started_s, before, peak_mb = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN), 0
    command = [*command, *map(str, arguments)]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL, **options) as process:
        while process.returncode is None:
            # getrusage would give this process's own peak, which a child inherits.
            if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()):
                peak_mb = int(found[1]) * 1024 / 1e6
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.01)
    assert process.returncode == 0, command
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(time.monotonic() - started_s, cpu_s, peak_mb)


def processes_of(*daemons):
    return [each for daemon in daemons for each in (psutil.Process(daemon.process.pid), *daemon.children)]


def pss_mb(*processes):
    """Memory, with each shared page divided among the processes that share it."""
    return sum(process.memory_full_info().pss for process in processes) / 1e6


@contextmanager
def cpu_percent(processes):
    """Gives a list, which afterwards holds each one's share of a core."""
    for process in processes:
        process.cpu_percent()
    yield (shares := [])
    shares += [process.cpu_percent() for process in processes]


def plain_network(folder, widths="wide"):
    """Made once for all the rows of a run."""
    path = folder / f"{widths}.onnx"
    if not path.exists():
        command = [sys.executable, "-m", "benchmarks.speed.plain_network", folder]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    return path


@contextmanager
def running_plain(network_path):
    """The baseline's process, once it has made its first prediction."""
    command = [sys.executable, "-m", "benchmarks.speed.plain", network_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield psutil.Process(process.pid)
