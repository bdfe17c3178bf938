"""The history through the real command."""

import csv
import io
import re
from contextlib import closing

import pytest
from websockets.exceptions import InvalidStatus

from ssde_live.core.messages import Visit
from ssde_live.history.store import Store
from support.daemon import RunningDaemon
from support.events import alert, event, stamp

ZONE = '=1+1, "Küche"\\'
BEGAN_S = 1_798_858_800  # 2027-01-02T03:00Z
VISIT = Visit(
    zone="till", started=None, after_s=2, duration_s=1, kind="glass", closest_m=0.8, channel=1, name="Door"
)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    with closing(Store(folder / "state/events.db")) as store:
        store.add(event(n, BEGAN_S + n, *[ZONE] * (n % 2)) for n in range(1, 451))
        found = {"kind": "glass", "alerts": ("night",), "position_m": (1, 2, 0.5), "visits": (VISIT,)}
        store.add(
            [
                event(452, BEGAN_S + 500, kind="other", minor=True),
                event(451, BEGAN_S, source="porch", **found),
            ]
        )
        store.add([alert(453, BEGAN_S, "night", zone="till"), alert(454, BEGAN_S, "deaf")])
    with RunningDaemon(folder, "--device", "absent") as running:
        yield running


def get(daemon, path="events", **query):
    return daemon.http.get(f"/api/{path}", params=query)


def table(reply):
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def test_pages_and_the_export_hold_the_same_events(daemon):
    query = {"zone": ZONE, "since": stamp(BEGAN_S + 3), "until": stamp(BEGAN_S + 449).rstrip("Z")}
    ids, cursor = [], {}
    while cursor is not None:
        page = get(daemon, **query, **cursor).json()
        ids += [each["id"] for each in page["events"]]
        cursor = page["next"] and {"cursor": page["next"]}
        assert page["count"] == 223
    assert ids == list(range(447, 2, -2))
    rows = table(get(daemon, "events.csv", **query))
    assert [int(row["id"]) for row in rows] == ids
    assert (rows[0]["zones"], rows[0]["peak_dbfs"]) == (f"'{ZONE}", "-30.0")


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ({}, 451),
        ({"minor": "true"}, 452),
        ({"kind": "other"}, 1),
        ({"source": "porch", "alert": "night", "alerted": "true", "zone": ""}, 1),
        ({"alerted": "false"}, 450),
        ({"since": "20280101"}, 0),
        ({"since": "2027-01-02"}, 451),
        ({"since": "2027-01-01 22:07-05:00"}, 31),
    ],
)
def test_filters(daemon, query, count):
    page = get(daemon, limit=500, **query).json()
    assert page["count"] == len(page["events"]) == count


def test_the_export_gives_local_dates_and_the_new_columns(daemon):
    [row] = table(get(daemon, "events.csv", kind="glass", timezone="America/New_York"))
    assert (row["started"], row["alerts"], row["y_m"]) == ("2027-01-01 22:00:00", "night", "2.0")
    assert row["visits"] == "till (glass, 0.8 m from Door, after 2 s)"
    assert table(get(daemon, "events.csv", kind="glass"))[0]["started"] == "2027-01-02T03:00:00.000Z"


def test_alerts_have_pages_of_their_own(daemon):
    first = get(daemon, "alerts", limit=1).json()
    second = get(daemon, "alerts", cursor=first["next"]).json()
    assert [each["alert"] for each in first["alerts"] + second["alerts"]] == ["deaf", "night"]
    assert (first["count"], second["next"]) == (2, None)
    assert [row["id"] for row in table(get(daemon, "alerts.csv", zone="till", alert="night"))] == ["453"]


def test_a_replay_goes_in_the_order_of_ending(daemon):
    with daemon.subscribe("?after=3") as subscriber:
        assert [subscriber.next("event")["id"] for _ in range(449)] == [*range(4, 451), 452, 451]


@pytest.mark.parametrize(
    "query",
    [
        *("limit=501", "cursor=1;2", "zones=door", "kind=dog&kind=glass", "timezone=UTC"),
        *(f"since={text}" for text in ("yesterday", "1798858800", "1801011200000", "2027-01-02T00:00+01:00")),
    ],
)
def test_a_query_that_might_be_misread_is_refused(daemon, query):
    reply = daemon.http.get(f"/api/events?{query}")
    assert reply.status_code == 422 and query.partition("=")[0] in reply.json()["detail"]


@pytest.mark.parametrize("name", ["Mars/Olympus", "../../etc/passwd", "America", "zone.tab", "\0"])
def test_an_unknown_timezone_is_refused(daemon, name):
    assert get(daemon, "events.csv", timezone=name).status_code == 422


def test_every_route_refuses_an_unknown_key(daemon):
    for path, methods in daemon.http.get("/api/openapi.json").json()["paths"].items():
        for method in methods:
            reply = daemon.http.request(method, re.sub("{.*?}", "1", path) + "?duration_s=60")
            assert reply.status_code == 422 and "duration_s" in reply.json()["detail"], (method, path)
    assert not get(daemon, "pause").json()["paused"]
    with pytest.raises(InvalidStatus, match="422"), daemon.subscribe("?afer=1"):
        pass
