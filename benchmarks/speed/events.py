"""Pages of /api/events, over HTTP, from a running daemon whose history holds a million events."""

import random
import statistics
import time
from contextlib import closing

from ssde_live.models import DEMO_CLIP

from benchmarks.speed import Row
from ssde_live.history.store import EventStore
from support.daemon import RunningDaemon
from support.events import event, stamp

EVENTS = 1_000_000
EVERY_S = 2
REQUESTS = 100


def measure(folder):
    rng, began_s = random.Random(0), int(time.time()) - EVENTS * EVERY_S

    def somewhen_s():
        return began_s + rng.randrange(EVENTS * EVERY_S)

    queries = {
        "newest": dict,
        "a cursor at any depth": lambda: {"cursor": f"{somewhen_s() * 1000}_0"},
        "any hour": lambda: {"since": stamp(at_s := somewhen_s()), "until": stamp(at_s + 3600)},
        "a common zone, at any depth": lambda: {"zone": "door", "until": stamp(somewhen_s())},
        "a rare zone, at any depth": lambda: {"zone": "cellar", "until": stamp(somewhen_s())},
        "500 events": lambda: {"limit": 500, "until": stamp(somewhen_s())},
    }
    (folder := folder / "events").mkdir()
    path = folder / "state/events.db"
    with closing(EventStore(path)) as store:
        store.add(
            event(n, began_s + n * EVERY_S, *["door"] * (n % 2), *["cellar"] * (n % 1000 == 0))
            for n in range(1, EVENTS + 1)
        )
    env = {"SSDE_LIVE_HISTORY_EVENTS": str(EVENTS), "SSDE_LIVE_HISTORY_DAYS": "3650"}
    times_ms = {}
    with RunningDaemon(folder, "--file", DEMO_CLIP, "--loop", env=env) as daemon:
        assert len(daemon.http.get("/api/events").json()["events"]) == 100
        for name, query in queries.items():
            replies = (daemon.http.get("/api/events", params=query()) for _ in range(REQUESTS))
            times_ms[name] = [reply.raise_for_status().elapsed.total_seconds() * 1000 for reply in replies]
    medians_ms = [statistics.median(each) for each in times_ms.values()]
    yield Row(
        f"A page of `/api/events`, from a million ({path.stat().st_size / 1e6:.0f} MB)",
        f"{max(map(max, times_ms.values())):.0f} ms at worst",
        f"medians: {min(medians_ms):.0f} to {max(medians_ms):.0f} ms",
        "50 ms",
    )
