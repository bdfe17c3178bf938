"""Times pages of /api/events, over HTTP, from a running daemon whose history holds a million events.

Usage: .venv/bin/python benchmarks/history.py [EVENTS]
"""

import random
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from ssde_live.models import DEMO_CLIP

from ssde_live.serve.event_store import EventStore
from support.daemon import RunningDaemon
from support.events import event, stamp

EVERY_S = 2
REQUESTS = 100


def main(count):
    rng, began_s = random.Random(0), int(time.time()) - count * EVERY_S

    def somewhen_s():
        return began_s + rng.randrange(count * EVERY_S)

    queries = {
        "newest": dict,
        "a cursor at any depth": lambda: {"cursor": f"{somewhen_s() * 1000}_0"},
        "any hour": lambda: {"since": stamp(at_s := somewhen_s()), "until": stamp(at_s + 3600)},
        "a common zone, at any depth": lambda: {"zone": "door", "until": stamp(somewhen_s())},
        "a rare zone, at any depth": lambda: {"zone": "cellar", "until": stamp(somewhen_s())},
        "500 events": lambda: {"limit": 500, "until": stamp(somewhen_s())},
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "state/events.db")
        with closing(EventStore(path)) as store:
            store.add(
                event(n, began_s + n * EVERY_S, *["door"] * (n % 2), *["cellar"] * (n % 1000 == 0))
                for n in range(1, count + 1)
            )
        print(f"{count} events take {path.stat().st_size / 1e6:.0f} MB.")
        env = {"SSDE_LIVE_HISTORY_EVENTS": str(count), "SSDE_LIVE_HISTORY_DAYS": "3650"}
        with RunningDaemon(folder, "--file", DEMO_CLIP, "--loop", env=env) as daemon:
            assert len(daemon.http.get("/api/events").json()["events"]) == 100
            for name, query in queries.items():
                replies = (daemon.http.get("/api/events", params=query()) for _ in range(REQUESTS))
                times_ms = [reply.raise_for_status().elapsed.total_seconds() * 1000 for reply in replies]
                print(f"{name}: median {statistics.median(times_ms):.1f} ms, worst {max(times_ms):.1f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
