"""CPU and memory of the daemon and its capture process, live on one input, with one subscriber."""

import time

import psutil

from benchmarks.speed import Row
from benchmarks.speed.programs import plain_network, running_plain
from support import sounds
from support.card import NAME, VirtualCard
from support.daemon import RunningDaemon

SPAN_S = 20


def pss_mb(*processes):
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def measure(folder):
    with (
        VirtualCard().plug() as card,
        RunningDaemon(folder, "--device", NAME, env=card.env) as daemon,
        daemon.subscribe(),
    ):
        for name, sound, target in (("silence", sounds.noise, "1%"), ("speech", sounds.talk, "2%")):
            card.play(sound(SPAN_S + 20))
            daemon.wait_for_state("listening")
            time.sleep(2)
            processes = [psutil.Process(daemon.process.pid), *daemon.children]
            for process in processes:
                process.cpu_percent()
            time.sleep(SPAN_S)
            own, capture = (process.cpu_percent() for process in processes)
            yield Row(
                f"The whole service in {name}",
                f"{own + capture:.1f}% of a core",
                f"capture's part: {capture:.1f}%",
                target,
            )
        our_mb = pss_mb(*processes)
    with running_plain(plain_network(folder)) as plain:
        plain_mb = pss_mb(plain)
    yield Row(
        "Its memory (PSS)", f"{our_mb:.0f} MB: {our_mb / plain_mb:.2f}x", f"plain: {plain_mb:.0f} MB", "0.5x"
    )
