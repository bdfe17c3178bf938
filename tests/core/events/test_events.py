import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.events.zones import Zone
from support.moments import messages_of, moment, reading

DOOR, HALL = Zone("door", under_m=1.5), Zone("hall", over_m=1.5)


def follow(*tracks, zones=(), hop_s=1.0, are_calibrated=False):
    """The events for each channel's readings or distances, None being quiet."""
    moments = [moment(*heard, are_calibrated=are_calibrated) for heard in zip(*tracks, strict=True)]
    return [each for each in messages_of(moments, zones=zones, hop_s=hop_s) if each.type == "event"]


def ends(moments):
    events = [each for each in messages_of(moments, zones=[DOOR]) if each.type == "event"]
    return [(each.kind, each.offset_s, each.duration_s, each.minor) for each in events if each.phase == "end"]


@given(st.lists(st.tuples(*[st.none() | st.floats(1, 2.2)] * 2), min_size=1), st.sampled_from([1, 0.5, 0.1]))
def test_sounds_are_one_event_until_three_seconds_of_quiet(moments, hop_s):
    reports = follow(*zip(*moments, strict=True), zones=[DOOR, HALL], hop_s=hop_s)
    assert re.fullmatch("(su*e)*", "".join(report.phase[0] for report in reports))
    pattern = "".join("x" if any(moment) else "." for moment in moments)
    sounds = [each.strip(".") for each in re.split(rf"\.{{{round(3 / hop_s)},}}", pattern) if "x" in each]
    ended = [report for report in reports if report.phase == "end"]
    assert [end.duration_s for end in ended] == pytest.approx(
        [1 + (len(each) - 1) * hop_s for each in sounds]
    )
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
    away = [1] * 4 + [1.5, 2.2] + [3] * 8
    walk = [report.nearest_channel for report in follow(away, [4 - metres for metres in away])]
    assert walk == sorted(walk) and set(walk) == {1, 2}
    assert {report.nearest_channel for report in follow([2, 2.1] * 5, [2.1, 2] * 5)[:-1]} == {1}
    assert follow([2] * 9, [None] * 8 + [1.9])[-1].nearest_channel == 1


def test_room_terms_count_only_when_every_channel_is_calibrated():
    tracks = [reading(1, room_term=-1)] * 3, [2] * 3
    assert [follow(*tracks, are_calibrated=each)[-1].nearest_channel for each in (False, True)] == [2, 1]


def test_a_channel_that_cannot_tell_is_not_the_nearest_and_holds_no_zone_shut():
    end = follow([1] * 3, [reading(0.3, uncertain=True)] * 3, zones=[DOOR])[-1]
    assert (end.nearest_channel, end.tracked_m, end.zones) == (1, 1, ("door",))


def test_a_person_and_a_break_over_the_tv_are_events_of_their_own():
    tv, talk = moment(1, known_source="TV"), moment(2)
    assert ends([tv] * 3 + [talk, tv, talk, moment(2, kind="glass")] + [tv] * 5) == [
        ("speech", 0, 3, True),
        ("speech", 3, 3, False),
        ("glass", 6, 1, False),
        ("speech", 10, 2, True),
    ]


def test_a_sound_takes_the_kind_that_shows_after_its_onset_and_wind_is_minor():
    wind = moment(reading(3, uncertain=True), kind="other")
    assert ends([wind, moment(2), wind, moment(2)]) == [("speech", 0, 4, False)]
    assert ends([wind] * 5 + [moment(2)]) == [("other", 0, 5, True), ("speech", 5, 1, False)]


def test_people_who_speak_in_turn_are_separate_events_and_not_motion():
    assert [each.motion for each in follow([1] * 4 + [3] * 4 + [1] * 4) if each.phase == "end"] == [
        "still"
    ] * 3
    assert len(ends([moment(2, track_id=n // 3 % 2) for n in range(9)])) == 3


def test_an_hour_of_sound_keeps_a_short_track_from_end_to_end():
    track = follow([2] * 3600)[-1].track
    assert 32 <= len(track) <= 64 and track[0].after_s == 0 and track[-1].after_s > 3500


def test_a_zone_can_belong_to_one_microphone():
    zones = [Zone("first", under_m=1.5, channel=1), Zone("second", under_m=1.5, channel=2), DOOR]
    assert follow([3] * 3, [1] * 3, zones=zones)[-1].zones == ("second", "door")
