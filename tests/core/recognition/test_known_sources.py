import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssde_live.core.recognition.known_source import KnownSource, Recogniser
from ssde_live.core.recognition.learning import Learner, Spotter
from ssde_live.errors import KnownSourceError
from support.spots import DOOR, TV, learned, moments, played, quiet


@pytest.fixture(scope="module")
def tv():
    return learned(played(TV, 20), position_m=(1, 1, 1))


def names(known, *parts, place=(None, None), hop_s=1.0):
    recogniser = Recogniser(known)
    return [recogniser.recognise(frames, *place) for frames in moments(*parts, hop_s=hop_s)]


@settings(max_examples=12)
@given(st.floats(-9, 9), st.floats(-45, -15), st.integers(1, 100))
def test_it_is_recognised_whatever_it_plays_at_any_temperature_and_volume(tv, warmer_k, level_dbfs, seed):
    sound = played(TV, 3, seed=seed, warmer_k=warmer_k, level_dbfs=level_dbfs)
    assert names([tv], quiet(1), sound) == [None, "TV", "TV", "TV"]


@settings(max_examples=12)
@given(st.integers(2, 1000))
def test_another_spot_is_taken_for_it_for_2_s_at_most_and_only_straight_after_it(tv, spot):
    assert names([tv], played(TV, 3, seed=1), played(spot, 5))[5:] == [None] * 3
    assert names([tv], played(TV, 3, seed=1), quiet(2), played(spot, 3))[3:] == [None] * 5


@pytest.mark.parametrize("hop_s", [1, 0.25])
def test_a_sound_6_db_louder_is_heard_over_it(tv, hop_s):
    both = played(TV, 3, seed=2) + played(DOOR, 3, level_dbfs=-29)
    found = names([tv], played(TV, 5, seed=1), both, played(TV, 2, seed=3), hop_s=hop_s)[:: round(1 / hop_s)]
    assert found == ["TV"] * 5 + [None] * 3 + ["TV"] * 2


def test_a_smoke_alarm_is_heard_over_it_and_a_rise_in_its_volume_is_not(tv):
    alarm = played(TV, 3, seed=2) + 0.1 * np.sin(np.arange(48_000) * 1.2)
    louder = played(TV, 3, seed=3, level_dbfs=-23)
    assert names([tv], played(TV, 5, seed=1), alarm, louder) == ["TV"] * 5 + [None] * 3 + ["TV"] * 3


def test_two_known_sources_are_told_apart(tv):
    radio = learned(played(DOOR, 20), name="Radio")
    assert names([tv, radio], played(DOOR, 2, seed=1), played(TV, 2, seed=1)) == ["Radio"] * 2 + ["TV"] * 2


def test_a_position_elsewhere_outweighs_a_weak_match_but_not_a_clear_one(tv):
    alone, mixed = played(TV, 3, seed=1), played(TV, 3, seed=1) + played(DOOR, 3, level_dbfs=-36)
    here, elsewhere = ((1, 1.2, 1), 0.2), ((4, 1, 1), 0.2)
    assert names([tv], alone, place=elsewhere) == names([tv], mixed, place=here) == ["TV"] * 3
    assert names([tv], mixed, place=elsewhere) == [None] * 3


def test_a_sound_at_an_input_that_never_heard_it_is_not_silenced_by_it():
    tv = learned(np.stack([played(TV, 20), quiet(20)]))
    assert list(tv.patterns) == [1]
    far_door = np.concatenate([quiet(2), played(DOOR, 2, level_dbfs=-25)])
    assert names([tv], np.stack([played(TV, 4, seed=1), far_door])) == ["TV", "TV", None, None]


def test_someone_who_talks_during_learning_is_not_learned():
    tv = learned(played(TV, 16), played(DOOR, 7))
    assert names([tv], played(DOOR, 3, seed=1), played(TV, 1, seed=1)) == [None] * 3 + ["TV"]


def test_silence_and_a_wandering_sound_are_refused():
    with pytest.raises(KnownSourceError, match="Only 3 s of sound"):
        learned(quiet(20), played(TV, 3))
    with pytest.raises(KnownSourceError, match="one fixed spot"):
        learned(*(played(spot, 1) for spot in range(20)))


def test_overlapping_frames_count_once():
    learner = Learner()
    for frames in moments(played(TV, 5), hop_s=0.25):
        learner.push(frames)
    assert learner.heard_s == 5


def test_its_file_is_small_comes_back_whole_and_is_checked(tv):
    text = tv.to_json().encode()
    assert len(text) < 16_000 and KnownSource.from_json(b"\xef\xbb\xbf" + text) == tv
    with pytest.raises(KnownSourceError, match="another release"):
        KnownSource.from_json(json.dumps(json.loads(text) | {"format_version": 2}).encode())
    for damaged in (text[:500], b"{}", json.dumps(json.loads(text) | {"patterns": {1: [0.1]}}).encode()):
        with pytest.raises(KnownSourceError, match="damaged"):
            KnownSource.from_json(damaged)


def test_a_spot_that_keeps_sounding_is_offered_once_and_passing_sounds_are_not(tv):
    spotter = Spotter(itertools.count(1).__next__)
    turns = [part for n in range(25) for part in (played(TV, 6, seed=n), played(10 + n, 3))]
    for frames in moments(*turns):
        spotter.push(frames, "speech", 2.0)
    [offered] = spotter.suggestions
    assert (offered.kind, offered.distance_m) == ("speech", 2) and 135 <= offered.heard_s <= 150
    assert names([offered.known], played(TV, 1, seed=99)) == [offered.known.name]
    spotter.withdraw(tv)
    assert spotter.suggestions == []
