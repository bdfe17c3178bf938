import math

import numpy as np
import pytest

from support.arrays import BAR, WALLS, fixes, heard, listener_at, syllables

PLACES_M = [(4.6, 1.4, 1.5), (1.3, 1.6, 1.5), (3.6, 3.7, 1.5)]


def talk(microphones=WALLS):
    return np.hstack([heard(syllables(1, seed), at_m, microphones) for seed, at_m in enumerate(PLACES_M)])


def misses_m(found):
    return [math.dist(fix.position_m[:2], at_m[:2]) for fix, at_m in zip(found, PLACES_M, strict=True)]


@pytest.mark.parametrize(("microphones", "most_m"), [(WALLS, 0.2), (BAR, 0.5)])
def test_inverted_polarity_does_no_harm(model, microphones, most_m):
    listener = listener_at(model, microphones)
    assert max(misses_m(fixes(listener, talk(microphones) * np.float32([[1], [-1], [1], [1]])))) < most_m
    assert listener.locator.fault is None


@pytest.mark.parametrize("hiss", [0, 3e-4])
def test_an_input_that_hears_nothing_is_named_and_done_without(model, hiss):
    listener, samples = listener_at(model), np.tile(talk(), 3)
    samples[3] = np.random.default_rng(0).normal(0, hiss, samples.shape[1])
    found = fixes(listener, samples)
    assert max(misses_m(found[-3:])) < 0.3
    assert "input 4" in listener.locator.fault
    fixes(listener, talk())
    assert listener.locator.fault is None


@pytest.mark.parametrize("microphones", [WALLS, BAR])
def test_swapped_cables_are_named_and_give_no_sure_wrong_place(model, microphones):
    listener = listener_at(model, microphones)
    for fix, at_m in zip(fixes(listener, talk(microphones)[[1, 0, 2, 3]]), PLACES_M, strict=True):
        assert not (fix and fix.position_m) or math.dist(fix.position_m[:2], at_m[:2]) < 2 * fix.radius_m
    assert "1 and 2" in listener.locator.fault and "swapped" in listener.locator.fault
    assert fixes(listener, *[talk(microphones)] * 3)[-1].position_m
    assert listener.locator.fault is None


def test_a_small_array_typed_in_centimetres_is_named(model):
    true_m = {1: (3, 2, 1), 2: (3.1, 2, 1), 3: (3.1, 2.1, 1), 4: (3, 2.1, 1)}
    listener = listener_at(model, {1: (0, 0, 0), 2: (10, 0, 0), 3: (10, 10, 0), 4: (0, 10, 0)}, None)
    dull = np.array([np.convolve(each, np.hanning(40) / 5, "same") for each in talk(true_m)], np.float32)
    assert set(fixes(listener, dull)) == {None}
    assert "centimetres" in listener.locator.fault


def test_one_signal_on_both_inputs_gives_no_bearing(model):
    listener = listener_at(model, {1: BAR[1], 2: BAR[2]})
    assert fixes(listener, talk()[[0, 0]]) == [None] * 3
    assert "copy" in listener.locator.fault
