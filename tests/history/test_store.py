from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssde_live.history.store import Selection, Store
from support.events import alert, event

NAMES = ["door", "x' OR '1'='1", "Küche"]
STEP_S = 2**24 / 1000  # a quarter of a tallied period, so that times fall on its edges too

names = st.sampled_from(NAMES)
steps = st.integers(-5, 12)
events = st.fixed_dictionaries(
    {
        "zones": st.lists(names, unique=True).map(tuple),
        "alerts": st.lists(names, unique=True, max_size=2).map(tuple),
        "kind": st.none() | names,
        "source": names,
        "minor": st.booleans(),
    }
)
filters = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(("zone", "kind", "source", "alert"), names),
        **dict.fromkeys(("alerted", "minor"), st.booleans()),
        **dict.fromkeys(("since_ms", "until_ms"), steps.map(lambda step: step * 2**24)),
    },
)


def matches(chosen, at_ms, made):
    return (
        chosen.get("since_ms", at_ms) <= at_ms < chosen.get("until_ms", at_ms + 1)
        and chosen.get("zone") in (None, *made["zones"])
        and chosen.get("alert") in (None, *made["alerts"])
        and chosen.get("kind") in (None, made["kind"])
        and chosen.get("source") in (None, made["source"])
        and chosen.get("alerted") in (None, bool(made["alerts"]))
        and (not made["minor"] or chosen.get("minor") or "kind" in chosen)
    )


@settings(max_examples=30)
@given(st.lists(st.tuples(steps, events), min_size=15), st.lists(filters, min_size=8), st.integers(1, 4))
def test_pages_hold_each_match_once_and_count_them_even_if_the_clock_went_back(made, choices, limit):
    with closing(Store(None)) as store:
        store.add(event(n, step * STEP_S, **fields) for n, (step, fields) in enumerate(made, 1))
        store.add([alert(99, 0, "door")])
        store.remove_oldest("events", 0, 3)
        for chosen in choices:
            rows = []
            while page := store.newest(Selection(**chosen), limit, rows[-1][:2] if rows else None):
                rows += page
            wanted = [
                (step * 2**24, n)
                for n, (step, fields) in enumerate(made, 1)
                if n > 3 and matches(chosen, step * 2**24, fields)
            ]
            assert [row[:2] for row in rows] == sorted(wanted, reverse=True)
            assert store.count(Selection(**chosen)) == len(wanted)


@pytest.fixture(scope="module")
def long_store():
    with closing(Store(None)) as store:
        store.add(event(n, n * 3600, *["door"] * (n % 50 == 0), kind=NAMES[n % 3]) for n in range(1, 5000))
        yield store


@pytest.mark.parametrize(
    "chosen", [{}, {"zone": "door"}, {"zone": "nowhere"}, {"zone": "door", "kind": "Küche"}]
)
@pytest.mark.parametrize("before", [None, (2000 * 3600_000, 2000)])
def test_a_pages_work_does_not_grow_with_the_history(long_store, chosen, before):
    work = []
    long_store._db.set_progress_handler(lambda: work.append(1), 1)
    long_store.newest(Selection(since_ms=1000, until_ms=4000 * 3600_000, **chosen), 10, before)
    assert 0 < len(work) < 2000


def test_events_follow_each_other_in_the_order_of_ending_after_any_id():
    with closing(Store(None)) as store:
        store.add(event(n, n) for n in (30, 10, 50, 20, 40))

        def after(event_id):
            return [row.id for row in store.ended_after(event_id, 10)]

        assert (after(0), after(10), after(50), after(40)) == (
            [30, 10, 50, 20, 40],
            [50, 20, 40],
            [20, 40],
            [],
        )
        assert (after(45), after(60)) == ([50, 20, 40], [])  # never stored
        store.remove_oldest("events", 0, 1)
        assert after(30) == [10, 50, 20, 40]


def test_an_id_that_a_wrong_clock_gives_twice_loses_no_event():
    with closing(Store(None)) as store:
        store.add([event(1, 100), event(1, 100), event(1, 200)])
        assert store.count(Selection()) == 2
