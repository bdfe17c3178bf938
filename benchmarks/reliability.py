"""Measures the running daemon, on loopback and the tests' virtual card.

Usage: .venv/bin/python -m benchmarks.reliability [recovery] [subscribers] [memory] [shutdown]
"""

import asyncio
import random
import signal
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack

import psutil

from support import sounds
from support.card import NAME, VirtualCard
from support.daemon import RunningDaemon, has_ended
from support.faults import AUDIO, FAULTS, fail_and_recover
from support.load import follow
from support.waiting import wait_for


def recovery(folder, count=50):
    rng = random.Random(0)
    times_s = {fault: [] for fault in FAULTS}
    with (
        VirtualCard().plug() as card,
        RunningDaemon(folder, "--device", NAME, env=card.env) as daemon,
        daemon.subscribe() as subscriber,
    ):
        subscriber.next("status", states=AUDIO)
        process = psutil.Process(daemon.process.pid)

        def census():
            return {
                "children": len(daemon.children),
                "fds": process.num_fds(),
                "threads": process.num_threads(),
            }

        before = census()
        for index in range(count):
            fault = FAULTS[index % len(FAULTS)]
            times_s[fault].append(fail_and_recover(fault, card, daemon, subscriber, rng.uniform(0, 3)))
        print(f"{count} faults recovered. Before: {before}. After: {census()}.")
        card.play(sounds.talk(5))
        subscriber.predictions(2)
    for fault, values in times_s.items():
        print(f"{fault} x {len(values)}: median {statistics.median(values):.2f} s, worst {max(values):.2f} s")


def subscribers(folder, readers=450, deaf=50, predictions=600):
    # Ten predictions a second, to fill the buffers of those who do not read.
    with RunningDaemon(folder, "--demo", "--hop", "0.1") as daemon, ExitStack() as stack:
        for _ in range(deaf):
            stack.enter_context(daemon.subscribe_without_reading())
        seen = asyncio.run(follow(daemon.url, readers, predictions))
        whole = sum(each == list(range(1, predictions + 1)) for each in seen)
        print(f"{whole} of {readers} readers got all {predictions} predictions, in order.")
        print(f"Of {deaf} that did not read, {daemon.health()['subscribers']} are still subscribed.")


def memory(folder, hours=24):
    with (
        RunningDaemon(folder, "--demo", "--speed", "10000") as daemon,
        daemon.subscribe() as subscriber,
    ):
        process = psutil.Process(daemon.process.pid)
        started_s, sizes_mb, predictions = time.monotonic(), [], 0
        for heard_s in (60, *range(3600, hours * 3600 + 1, 3600)):
            while (message := subscriber.next()).get("heard_s", 0) < heard_s:
                predictions += message["type"] == "prediction"
            sizes_mb.append(process.memory_info().rss / 1e6)
        print(f"{hours} h of audio and {predictions} predictions in {time.monotonic() - started_s:.0f} s.")
        print("RSS in MB, after a minute and then hourly:", *(f"{size:.1f}" for size in sizes_mb))
        print(f"It grew by {max(sizes_mb) - sizes_mb[0]:.1f} MB at most.")


def shutdown(folder):
    with VirtualCard() as card:
        ways_in = {
            "no_device": lambda _: None,
            "dead_signal": lambda _: card.plug(),
            "listening": lambda _: card.play(sounds.talk(60)),
            "clipping": lambda _: card.play((sounds.talk(60) * 1000).clip(-1, 1)),
            "capture_failed": lambda daemon: wait_for(lambda: daemon.children, "capture")[0].kill(),
            "stalled": lambda daemon: (daemon.wait_for_state("clipping"), card.stall()),
        }
        for state, enter in ways_in.items():
            with RunningDaemon(folder, "--device", NAME, env=card.env) as daemon, daemon.subscribe():
                enter(daemon)
                daemon.wait_for_state(state)
                print(f"SIGTERM in {state}: {daemon.stop():.2f} s")
        with RunningDaemon(folder, "--device", NAME, env=card.env) as daemon:
            daemon.wait_for_state("starting")
            print(f"SIGTERM in starting, with the card hung: {daemon.stop():.2f} s")
        with RunningDaemon(folder, "--device", NAME, env=card.env) as daemon:
            [child] = wait_for(lambda: daemon.children, "capture")
            time.sleep(2)
            daemon.process.send_signal(signal.SIGKILL)
            killed_at_s = time.monotonic()
            wait_for(lambda: has_ended(child), "the capture process to end")
            print(
                f"SIGKILL with the card hung: its process is gone in {time.monotonic() - killed_at_s:.2f} s"
            )
    with RunningDaemon(folder, "--demo", "--speed", "10000") as daemon, ExitStack() as stack:
        for _ in range(50):
            stack.enter_context(daemon.subscribe_without_reading())
        wait_for(lambda: daemon.health()["dropped_subscribers"], "their buffers to fill")
        for _ in range(450):
            stack.enter_context(daemon.subscribe_without_reading())
        print(f"SIGTERM with 500 connections that do not read: {daemon.stop():.2f} s")


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (recovery, subscribers, memory, shutdown)}
    if not set(sys.argv[1:]) <= set(benchmarks):
        sys.exit(__doc__)
    for name in sys.argv[1:] or benchmarks:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](folder)
