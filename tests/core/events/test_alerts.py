from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.events.alerts import Hours, Rule
from ssde_live.core.events.zones import Zone
from support.moments import messages_of, moment, reading

DOOR = Zone("door", under_m=1.5)
TILL = Zone("till", area_m=((0, 0), (1.5, 0), (1.5, 2), (0, 2)))
QUIET = [moment(None)] * 4


def alerts(moments, **rule):
    messages = messages_of(moments, zones=[DOOR, TILL], rules=[Rule(name="night", **rule)])
    return [each for each in messages if each.type == "alert"]


def test_only_the_wanted_kinds_in_the_zone_alert_and_once_each():
    heard = [("dog", 1), ("speech", 3), ("speech", 1), ("other", 1), ("glass", 1)]
    moments = [each for kind, metres in heard for each in [moment(metres, kind=kind)] * 3 + QUIET]
    moments += [moment(1, known_source="TV")] * 3
    raised = alerts(moments, zone="door", kinds=("speech", "glass"))
    assert [(each.kind, each.offset_s, each.uncertain) for each in raised] == [
        ("speech", 14, False),
        ("glass", 28, False),
    ]
    assert raised[0].text == "Heard speech (door), 1.0 m from Channel 1."
    assert [each.kind for each in alerts(moments)] == ["dog", "speech", "speech", "glass"]


def test_an_alarming_kind_in_doubt_alerts_and_says_so():
    def raised(kind, heard):
        return alerts([moment(heard, kind=kind)], zone="door")

    [alert] = raised("glass", reading(2.5, uncertain=True))
    assert alert.uncertain and "in doubt" in alert.text
    assert not raised("glass", 5) and not raised("dog", reading(2.5, uncertain=True))


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(0, 20))
def test_alerts_keep_their_cooldown_apart(sounds, cooldown_s):
    times_s = [
        each.offset_s for each in alerts([moment(1 if on else None) for on in sounds], cooldown_s=cooldown_s)
    ]
    assert times_s[:1] == [n for n, on in enumerate(sounds) if on][:1]
    assert all(later - earlier >= cooldown_s for earlier, later in pairwise(times_s))


def test_each_visit_to_an_area_alerts_and_is_kept():
    xs_m = [3, 2, 1.4, 1, 1.6, 2, 2.5, 2.5, 2, 1.2]
    moments = [moment(1 + x / 10, position_m=(x, 1, 1.5), radius_m=0.2) for x in xs_m]
    messages = messages_of(moments, zones=[TILL], rules=[Rule(name="till", zone="till")])
    assert [each.position_m[0] for each in messages if each.type == "alert"] == [1.4, 1.2]
    end = messages[-1]
    assert [(each.after_s, each.duration_s, each.closest_m, each.kind) for each in end.visits] == [
        (2, 3, 1.1, "speech"),
        (9, 1, 1.12, "speech"),
    ]
    assert end.alerts == ("till",) and [each.position_m[0] for each in end.track] == xs_m


@pytest.mark.parametrize(("day", "hours_on"), [((1, 9), 8), ((3, 27), 7), ((10, 30), 9)])
def test_a_night_follows_the_wall_clock_across_midnight_and_daylight_saving(day, hours_on):
    noon = datetime(2027, *day, 12, tzinfo=UTC)
    times = [(noon + timedelta(minutes=30 * n)).astimezone(ZoneInfo("Europe/Berlin")) for n in range(48)]
    moments = [each for now in times for each in [moment(1, started=now), *QUIET]]
    on = [times[int(each.offset_s) // 5] for each in alerts(moments, hours=Hours(time(22), time(6)))]
    assert (on[0].time(), on[-1].time(), len(on)) == (time(22), time(5, 30), 2 * hours_on)


def test_speech_that_may_be_something_else_waits_for_the_next_frame():
    unsure = moment(1, kind_probability=0.75)
    assert not alerts([unsure, *QUIET], zone="door")
    assert [each.offset_s for each in alerts([unsure] * 3, zone="door")] == [1]


def test_vague_frames_that_agree_on_the_zone_alert_as_in_doubt():
    def raised(distance_m):
        return alerts([moment(reading(distance_m, uncertain=True, spread=0.5))] * 3, zone="door")

    assert [(each.offset_s, each.uncertain) for each in raised(1)] == [(1, True)]
    assert not raised(1.4)


def test_a_kind_that_is_merged_means_its_neighbour():
    moments = [moment(1, kind="dog"), *QUIET, moment(1, kind="knock")]
    assert [each.kind for each in alerts(moments, kinds=("bang",))] == ["knock"]


def test_a_talker_just_past_the_edge_alerts_as_in_doubt_only_over_a_known_source():
    talker, tv = [moment(1.6)] * 2, [moment(1, known_source="TV")] * 2
    assert [each.uncertain for each in alerts(tv + talker, zone="door")] == [True]
    assert not alerts(talker, zone="door") and not alerts([*tv, moment(2)], zone="door")
