import numpy as np
import pytest
from ssde_live.daemon.channel import Channel

from ssde_live.config.settings import Settings
from ssde_live.errors import CalibrationError
from ssde_live.loading import load_model
from ssde_live.sources.source import Block
from ssde_live.states import State
from support import sounds
from support.card import RATE_HZ


@pytest.fixture
def channel(tmp_path):
    return Channel(1, load_model(None), Settings(state_dir=tmp_path), None)


def hear(channel, samples, *, follows_gap=False):
    block = Block(samples[None].astype(np.float32), RATE_HZ, 0.0, follows_gap, input_name="mic")
    return [heard.reading for heard in channel.hear(block.samples[0], block)]


@pytest.mark.parametrize(
    ("spoil", "state"),
    [
        (np.zeros_like, State.DEAD_SIGNAL),
        (lambda samples: np.full_like(samples, 0.3), State.DEAD_SIGNAL),
        (lambda samples: (samples * 1000).clip(-1, 1), State.CLIPPING),
        (lambda samples: np.where(np.arange(len(samples)) % 5000, samples, np.nan), State.BROKEN_SIGNAL),
    ],
)
def test_a_bad_signal_is_named_gives_no_confident_distance_and_passes(channel, spoil, state):
    readings = hear(channel, spoil(sounds.talk(4)))
    assert channel.state is state and channel.detail
    assert all(each.estimate is None or each.estimate.uncertain for each in readings if each.fault)
    readings = hear(channel, sounds.talk(4.5))
    assert channel.state is State.LISTENING
    assert np.isfinite([each.estimate.tracked_m for each in readings if each.estimate]).sum() >= 2


def test_one_clipped_shout_is_not_a_fault_of_the_input(channel):
    samples = sounds.talk(3.5)
    samples[round(2.2 * RATE_HZ) : round(2.4 * RATE_HZ)] = 1
    assert hear(channel, samples)[-1].fault == "clipping"
    assert channel.state is State.LISTENING


def test_no_frame_spans_a_gap(channel):
    assert [hear(channel, sounds.talk(0.8), follows_gap=True) for _ in range(3)] == [[], [], []]


def test_a_take_does_not_outlive_its_audio(channel):
    with pytest.raises(CalibrationError, match="No audio"):
        channel.calibrator.start_take(1, 5)
    hear(channel, sounds.talk(1))
    channel.calibrator.start_take(1, 5)
    channel.lose_audio(State.STALLED, "Stalled.")
    hear(channel, sounds.talk(6))
    [take] = channel.calibrator.status().takes
    assert take.state == "refused" and "lost during the take" in take.reason


def test_a_restart_goes_on_from_the_learned_room(channel, tmp_path):
    hear(channel, sounds.talk(8, is_far=True))
    channel.save_room()
    restarted = Channel(1, load_model(None), Settings(state_dir=tmp_path), None)
    fresh = Channel(1, load_model(None), Settings(state_dir=tmp_path / "other"), None)
    went_on, resumed, started = (
        hear(each, sounds.talk(1.5), follows_gap=True)[0].estimate.distance_m
        for each in (channel, restarted, fresh)
    )
    assert resumed == pytest.approx(went_on) and resumed != pytest.approx(started)
