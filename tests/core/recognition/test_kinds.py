import numpy as np
import pytest
import soxr
from ssde_live.models import SHIPPED_MODEL

from ssde_live.core.frames.frame import RATE_HZ
from ssde_live.core.recognition.kinds import KINDS, KindTracker
from ssde_live.errors import ModelError
from ssde_live.loading import load_kinds
from support import sounds
from support.spots import moments, quiet

TIME_S = np.arange(4 * RATE_HZ) / RATE_HZ


@pytest.fixture(scope="module")
def kinds():
    return load_kinds()


def heard(kinds, samples):
    tracker = KindTracker(kinds)
    frames = [each[1] for each in moments(quiet(1), samples + quiet(len(samples) // RATE_HZ))]
    return [tracker.classify(frame)[0] for frame in frames if frame.gating.passed]


def speech(seconds):
    return soxr.resample(sounds.talk(seconds), sounds.RATE_HZ, RATE_HZ)


@pytest.mark.parametrize("gain", [0.3, 4])
def test_speech_is_speech_at_any_level(kinds, gain):
    assert heard(kinds, speech(4) * gain) == ["speech"] * 4


@pytest.mark.parametrize("is_on", [TIME_S >= 0, TIME_S % 1 < 0.5], ids=["steady", "beeping"])
def test_a_smoke_alarm_is_an_alarm(kinds, is_on):
    assert heard(kinds, 0.05 * np.sin(2 * np.pi * 3150 * TIME_S) * is_on) == ["alarm"] * 4


def test_clicks_are_other(kinds):
    clicks = np.random.default_rng(0).normal(0, 0.05, len(TIME_S)) * (abs(TIME_S % 1 - 0.4) < 0.003)
    assert heard(kinds, clicks) == ["other"] * 4


def test_an_unsure_answer_is_other(kinds):
    shares = np.full(len(KINDS), 0.1, np.float32)
    shares[KINDS.index("glass")] = 0.3
    assert kinds.kinds == KINDS and kinds.decide(shares)[0] == "other"


def test_a_quieter_frame_leans_to_the_kind_before_it_unless_the_source_has_changed(kinds):
    loud, tail = (each[1] for each in moments(speech(1), quiet(1)))

    def speech_share(earlier_source):
        tracker, seen = KindTracker(kinds), []
        tracker.classify(loud, earlier_source)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(kinds, "decide", seen.append)
            tracker.classify(tail)
        return seen[0][KINDS.index("speech")]

    assert speech_share(None) > 5 * speech_share("TV")


def test_a_distance_model_is_refused():
    with pytest.raises(ModelError, match=r"distance\.onnx"):
        load_kinds(SHIPPED_MODEL)
