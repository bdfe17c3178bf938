"""Runs the command and the baseline as programs, and reads what they cost."""

import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

import psutil

from support.daemon import COMMAND, environment


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float


def cost_of(*arguments, meanwhile=lambda process: None, **options):
    """Of `ssde-live ARGUMENTS`, from start to exit, with its workers."""
    started_s, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL, **options) as process:
        meanwhile(process)
    assert process.returncode == 0, command
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(time.monotonic() - started_s, cpu_s)


def plain_network(folder):
    """Made once for all the rows of a run."""
    path = folder / "plain.onnx"
    if not path.exists():
        command = [sys.executable, "-m", "benchmarks.speed.plain_network", path]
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
