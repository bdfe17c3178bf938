import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.distance.reading import Estimate, Reading
from ssde_live.core.events.grouping import EventGrouper
from ssde_live.core.events.zones import Zone
from support.frames import observation

DOOR, HALL = Zone("door", under_m=1.5), Zone("hall", over_m=1.5)


def reading(distance_m, *, level_dbfs=-30, uncertain=False, room_term=0.0):
    if distance_m is None:
        return Reading(0, -60, -50)
    estimate = Estimate(1, {}, distance_m, (distance_m, distance_m), distance_m, uncertain)
    heard = observation(frame_term=math.log(distance_m) - room_term)
    return Reading(0, level_dbfs, -50, observation=heard, estimate=estimate)


def follow(*tracks, zones=(), hop_s=1.0, are_calibrated=False):
    """The reports for each channel's readings or distances, None being quiet."""
    grouper, reports = EventGrouper(zones), []
    for step, moment in enumerate(zip(*tracks, strict=True)):
        readings = {
            n: each if isinstance(each, Reading) else reading(each) for n, each in enumerate(moment, 1)
        }
        reports.append(grouper.hear(readings, step * hop_s, are_calibrated=are_calibrated))
    return [report for report in [*reports, grouper.end()] if report]


@given(st.lists(st.tuples(*[st.none() | st.floats(0.3, 9)] * 2), min_size=1), st.sampled_from([1, 0.5, 0.1]))
def test_sounds_are_one_event_until_three_seconds_of_quiet(moments, hop_s):
    reports = follow(*zip(*moments, strict=True), zones=[DOOR, HALL], hop_s=hop_s)
    assert re.fullmatch("(su*e)*", "".join(report.phase[0] for report in reports))
    pattern = "".join("x" if any(moment) else "." for moment in moments)
    sounds = [each.strip(".") for each in re.split(rf"\.{{{round(3 / hop_s)},}}", pattern) if "x" in each]
    ends = [report for report in reports if report.phase == "end"]
    assert [end.duration_s for end in ends] == pytest.approx([1 + (len(each) - 1) * hop_s for each in sounds])
    for report in reports:
        assert report.closest_m <= report.tracked_m and report.nearest_channel in report.channels
        assert set(report.current_zones) <= set(report.zones)


@given(st.lists(st.floats(1.4, 1.6), min_size=1, max_size=40))
def test_a_source_at_a_boundary_enters_each_zone_once_and_stays(distances_m):
    *reports, end = follow(distances_m, zones=[DOOR, HALL])
    assert all(report.current_zones == report.zones and report.motion == "still" for report in reports)
    assert end.current_zones == ()


def test_a_walk_enters_and_leaves_and_one_stray_frame_does_not():
    reports = follow([3, 3, 3, 2.4, 1.9, 1.4, 1.1, 1.9, 1.1, *[1] * 8], zones=[DOOR])
    assert [*dict.fromkeys(report.motion for report in reports)] == ["still", "approaching"]
    assert re.fullmatch("0+1+0", "".join(str(len(report.current_zones)) for report in reports))
    assert (reports[-2].motion, reports[-1].motion, reports[-1].closest_m) == ("still", "approaching", 1)

    *_, last, end = follow([1, 1, 1, 2, 3, 3], zones=[DOOR, HALL])
    assert (last.current_zones, end.zones, end.motion) == (("hall",), ("door", "hall"), "receding")


def test_guesses_make_an_event_but_enter_no_zone():
    end = follow([reading(1, uncertain=True)] * 4, zones=[DOOR])[-1]
    assert end.uncertain and end.zones == ()


@given(st.floats(0.3, 5), st.floats(-20, 20))
def test_the_nearest_channel_goes_by_distance_whatever_the_gain(near_m, gain_db):
    reports = follow([reading(2 * near_m, level_dbfs=-30 + gain_db)] * 4, [near_m] * 4)
    assert {report.nearest_channel for report in reports} == {2}
    assert reports[-1].peak_dbfs == max(-30, -30 + gain_db)


def test_the_nearest_channel_follows_a_walk_but_not_a_tie_or_a_stray_frame():
    walk = [report.nearest_channel for report in follow([1] * 4 + [3] * 8, [3] * 4 + [1] * 8)]
    assert walk == sorted(walk) and set(walk) == {1, 2}
    assert {report.nearest_channel for report in follow([2, 2.1] * 5, [2.1, 2] * 5)[:-1]} == {1}
    assert follow([2] * 9, [None] * 8 + [1.9])[-1].nearest_channel == 1


def test_room_terms_count_only_when_every_channel_is_calibrated():
    tracks = [reading(1, room_term=-1)] * 3, [2] * 3
    assert [follow(*tracks, are_calibrated=each)[-1].nearest_channel for each in (False, True)] == [2, 1]


def test_a_zone_can_belong_to_one_microphone():
    zones = [Zone("first", under_m=1.5, channel=1), Zone("second", under_m=1.5, channel=2), DOOR]
    assert follow([3] * 3, [1] * 3, zones=zones)[-1].zones == ("second", "door")
