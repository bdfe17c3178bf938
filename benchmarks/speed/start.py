"""From the start of the process to serving, beside the baseline's first prediction; and --help."""

import statistics
import time
from functools import partial

from benchmarks.speed import Row
from benchmarks.speed.programs import cost_of, plain_network, running_plain
from support.daemon import RunningDaemon

ROUNDS = 3


def ready_s(start):
    started_s = time.monotonic()
    with start():
        return time.monotonic() - started_s


def measure(folder):
    starts = [partial(running_plain, plain_network(folder)), partial(RunningDaemon, folder, "--demo")]
    rounds = [[*map(ready_s, starts), cost_of("--help").wall_s] for _ in range(1 + ROUNDS)]
    plain_s, our_s, help_s = (statistics.median(times) for times in zip(*rounds[1:], strict=True))
    yield Row(
        "Start to ready",
        f"{our_s:.2f} s: {plain_s / our_s:.1f}x sooner",
        f"plain, first prediction: {plain_s:.2f} s",
    )
    yield Row("`--help`", f"{help_s:.2f} s")
