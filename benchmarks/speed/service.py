"""CPU and memory of the daemon and its capture process, live on one input, with one subscriber."""

import time

from benchmarks.speed import Row
from benchmarks.speed.programs import cpu_percent, plain_network, processes_of, pss_mb, running_plain
from support import sounds
from support.card import NAME, VirtualCard
from support.daemon import RunningDaemon

SPAN_S = 20


def measure(folder):
    with (
        VirtualCard().plug() as card,
        RunningDaemon(folder, "--device", NAME, env=card.env) as daemon,
        daemon.subscribe(),
    ):
        for name, sound in (("silence", sounds.noise), ("speech", sounds.talk)):
            card.play(sound(SPAN_S + 20))
            daemon.wait_for_state("listening")
            time.sleep(2)
            with cpu_percent(processes := processes_of(daemon)) as shares:
                time.sleep(SPAN_S)
            yield Row(
                f"The whole service in {name}",
                f"{sum(shares):.1f}% of a core",
                f"capture's part: {sum(shares[1:]):.1f}%",
            )
        our_mb = pss_mb(*processes)
    with running_plain(plain_network(folder)) as plain:
        plain_mb = pss_mb(plain)
    yield Row("Its memory (PSS)", f"{our_mb:.0f} MB: {our_mb / plain_mb:.2f}x", f"plain: {plain_mb:.0f} MB")
