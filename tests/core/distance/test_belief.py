import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.core.distance.belief import Belief, nearest_label_m

beliefs = st.builds(Belief, st.floats(-2, 3), st.floats(0.02, 2))


@given(beliefs, st.lists(st.floats(-2, 3), min_size=1, max_size=6))
def test_probabilities_are_a_distribution(belief, boundaries):
    probabilities = belief.probabilities(sorted(boundaries))
    assert min(probabilities) >= 0
    assert sum(probabilities) == pytest.approx(1)


@given(beliefs, st.sets(st.sampled_from([0.5, 1, 1.2, 2, 3, 8]), min_size=2))
def test_the_most_probable_class_holds_the_distance(belief, labels_m):
    labels_m = tuple(sorted(labels_m))
    boundaries = [math.log((near + far) / 2) for near, far in pairwise(labels_m)]
    probabilities = dict(zip(labels_m, belief.balanced_probabilities(boundaries), strict=True))
    holding = probabilities[nearest_label_m(math.exp(belief.log_m), labels_m)]
    assert holding == pytest.approx(max(probabilities.values())) and sum(
        probabilities.values()
    ) == pytest.approx(1)


@given(beliefs)
def test_the_interval_holds_the_middle_four_fifths(belief):
    assert belief.probabilities([math.log(end_m) for end_m in belief.interval_m()]) == pytest.approx(
        [0.1, 0.8, 0.1]
    )


@pytest.mark.parametrize(
    ("distance_m", "label_m"), [(0.2, 1), (1.49, 1), (1.5, 2), (2.49, 2), (2.51, 3), (9, 3)]
)
def test_classes_part_midway_between_labels(distance_m, label_m):
    assert nearest_label_m(distance_m, (1, 2, 3)) == label_m
