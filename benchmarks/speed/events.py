"""Pages of /api/events, over HTTP, from a running daemon whose history holds a million events."""

import random
import shutil
import statistics
import time
from contextlib import closing

from ssde_live.models import DEMO_CLIP

from benchmarks.speed import Row
from ssde_live.core.recognition.kinds import KINDS
from ssde_live.history.store import Store
from support.daemon import RunningDaemon
from support.events import event, stamp

EVENTS = 1_000_000
EVERY_S = 2.5  # so they span a month
REQUESTS = 300
SOURCES = [f"camera {number}" for number in range(16)]
ZONE_SHARES = {"door": 0.5, "till": 0.2, "stairs": 0.1, "cellar": 0.001}
KEEP_ALL = {"SSDE_LIVE_HISTORY_EVENTS": str(2 * EVENTS), "SSDE_LIVE_HISTORY_DAYS": "3650"}


def any_event(rng, number, started_s):
    zones = [zone for zone, share in ZONE_SHARES.items() if rng.random() < share]
    alerts = tuple(zone for zone in zones[:1] if rng.random() < 0.05)
    fields = {
        "source": rng.choice(SOURCES),
        "kind": rng.choice(KINDS),
        "minor": not alerts and rng.random() < 0.3,
    }
    return event(number, started_s, *zones, alerts=alerts, **fields)


def any_query(rng, began_s):
    """Each filter is there one time in four, so that about one query in thirteen has none."""
    since_s, until_s = sorted(began_s + rng.uniform(0, EVENTS * EVERY_S) for _ in range(2))
    filters = {
        "since": stamp(since_s),
        "until": stamp(until_s),
        "cursor": f"{round(until_s * 1000)}_0",
        "zone": rng.choice(list(ZONE_SHARES)),
        "kind": rng.choice(KINDS),
        "source": rng.choice(SOURCES),
        **rng.choice([{"alert": rng.choice(list(ZONE_SHARES))}, {"alerted": True}]),
        "minor": True,
        "limit": 500,
    }
    return {key: value for key, value in filters.items() if rng.random() < 0.25}


def measure(folder):
    rng, began_s = random.Random(0), time.time() - EVENTS * EVERY_S
    (folder := folder / "events").mkdir()
    path = folder / "state/events.db"
    with closing(Store(path)) as store:
        store.add(any_event(rng, n, began_s + n * EVERY_S) for n in range(1, EVENTS + 1))
    with RunningDaemon(folder, "--file", DEMO_CLIP, "--loop", env=KEEP_ALL) as daemon:
        assert daemon.http.get("/api/events?minor=true").json()["count"] >= EVENTS
        replies = (daemon.http.get("/api/events", params=any_query(rng, began_s)) for _ in range(REQUESTS))
        times_ms = [reply.raise_for_status().elapsed.total_seconds() * 1000 for reply in replies]
    yield Row(
        f"A page of `/api/events` and its count, from a million ({path.stat().st_size / 1e6:.0f} MB)",
        f"{max(times_ms):.0f} ms at worst",
        f"median: {statistics.median(times_ms):.0f} ms",
    )
    shutil.rmtree(folder)
