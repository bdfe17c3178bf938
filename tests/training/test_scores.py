import pytest
from ssde_live.training.evaluation.protocols import Trial
from ssde_live.training.evaluation.scores import score

from ssde_live.core.distance.belief import nearest_label_m
from ssde_live.core.distance.reading import Estimate, Reading

LABELS_M = (1, 2, 3)


def trial(room, true_m, heard_m):
    """`heard_m` has a distance, or None, for each second; the first second is the noise."""

    def estimate(m):
        return m and Estimate(nearest_label_m(m, LABELS_M), {}, m, (m / 1.2, m * 1.2), m, uncertain=m > 2.5)

    return Trial(room, true_m, [Reading(n, -30, -50, estimate=estimate(m)) for n, m in enumerate(heard_m)])


def test_rooms_count_equally_however_many_files_they_have():
    scores = score([trial("a", 1, [None] + [1] * 8)] * 9 + [trial("b", 2, [None] + [3] * 8)], LABELS_M)
    assert (scores.frame, scores.tracked, scores.uncertain, scores.error) == (0.5, 0.5, 0.5, 0.25)
    assert (scores.ratio, scores.guess_frame) == pytest.approx((1.5**0.5, 0.5))


def test_only_unmarked_frames_count_as_missed():
    assert score([trial("a", 1, [None, 1, 1, 1, 2, 3, 3, 3, 3])], LABELS_M).missed == 0.25


def test_a_prediction_on_noise_counts_and_tracking_is_read_after_5_s():
    scores = score([trial("a", 1, [3, None, None, 3, 3, 1, 3, 3, 3])], LABELS_M)
    assert (scores.frame, scores.tracked, scores.predicted) == pytest.approx((1 / 7, 1, 6 / 8))


def test_a_file_with_no_prediction_is_tracked_wrongly():
    assert score([trial("a", 1, [None] * 9), trial("a", 1, [1] * 9)], LABELS_M).tracked == 0.5
