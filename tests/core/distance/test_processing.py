from ssde_live.core.distance.processing import CAUSES, ProcessingDetector


def hear(detector, seconds, **probabilities):
    """The cause that is named after each second."""
    named = []
    for _ in range(seconds):
        detector.add(tuple(probabilities.get(cause, 0.05) for cause in CAUSES), 1.0)
        named.append(detector.cause)
    return named


def test_a_cause_is_named_after_a_few_seconds_and_until_it_has_gone():
    detector = ProcessingDetector()
    assert hear(detector, 6, buzz=0.9) == [None] * 4 + ["buzz"] * 2
    assert set(hear(detector, 60, buzz=0.4)) == {"buzz"}
    assert hear(detector, 60)[-1] is None


def test_a_few_odd_frames_name_nothing():
    detector = ProcessingDetector()
    assert set(hear(detector, 2, suppression=1) + hear(detector, 20) + hear(detector, 5, codec=1)) == {None}
