"""One source's runner, fed blocks by hand."""

import asyncio
import time

import numpy as np
import pytest

from ssde_live.config.settings import Settings
from ssde_live.daemon.startup import build_daemon
from ssde_live.errors import CalibrationError
from ssde_live.sources.source import Block
from ssde_live.states import State
from support import sounds
from support.card import RATE_HZ


class Fed:
    def __init__(self, folder, **settings):
        self.daemon = build_daemon(Settings(state_dir=folder, **settings))
        self.runner = self.daemon.runner(None)
        self.input = self.runner.inputs[1]
        self.messages = []
        self.daemon.hub.listeners.append(self.messages.append)

    def hear(self, samples, *, follows_gap=False):
        """The predictions."""
        block = Block(
            samples[None].astype(np.float32), RATE_HZ, time.monotonic(), follows_gap, input_name="mic"
        )
        before = len(self.messages)
        self.do(lambda: self.runner.hear(block))
        return [each for each in self.messages[before:] if each.type == "prediction"]

    def do(self, job):
        async def run():
            job()
            await self.runner.announcer.drain()

        asyncio.run(run())

    def states_through(self, *parts):
        """After each second."""
        samples = np.concatenate(parts)
        return [
            (self.hear(second), self.input.state)[1] for second in np.split(samples, len(samples) // RATE_HZ)
        ]


@pytest.fixture
def fed(tmp_path):
    return Fed(tmp_path)


def flat(seconds):
    return np.zeros(seconds * RATE_HZ)


@pytest.mark.parametrize(
    ("spoil", "state"),
    [
        (np.zeros_like, State.DEAD_SIGNAL),
        (lambda samples: np.full_like(samples, 0.3), State.DEAD_SIGNAL),
        (lambda samples: (samples * 1000).clip(-1, 1), State.CLIPPING),
        (lambda samples: np.where(np.arange(len(samples)) % 5000, samples, np.nan), State.BROKEN_SIGNAL),
    ],
)
def test_a_bad_signal_is_named_gives_no_confident_distance_and_passes(fed, spoil, state):
    assert all(each.uncertain for each in fed.hear(spoil(sounds.talk(4))))
    assert fed.input.state is state and fed.input.detail
    predictions = fed.hear(sounds.talk(4.5))
    assert fed.input.state is State.LISTENING
    assert np.isfinite([each.tracked_m for each in predictions]).sum() >= 2


def test_one_clipped_shout_is_not_a_fault_of_the_input(fed):
    samples = sounds.talk(3.5)
    samples[round(2.2 * RATE_HZ) : round(2.4 * RATE_HZ)] = 1
    fed.hear(samples)
    assert (fed.input.reading.fault, fed.input.state) == ("clipping", State.LISTENING)


def test_a_noise_gate_is_no_fault_however_long_its_later_pauses(fed):
    states = fed.states_through(sounds.talk(2), flat(10), sounds.talk(2), flat(90))
    assert set(states) == {State.LISTENING}


def test_a_microphone_that_dies_is_named_at_once_in_quiet_and_soon_during_talk(fed):
    gated = [sounds.talk(2), flat(3), sounds.talk(2)]
    assert fed.states_through(*gated, sounds.noise(8), flat(2))[-2:] == [State.LISTENING, State.DEAD_SIGNAL]
    assert fed.states_through(sounds.noise(2), sounds.talk(2), flat(20))[-1] is State.DEAD_SIGNAL


def test_an_input_that_is_said_to_be_gated_may_start_flat(tmp_path):
    fed = Fed(tmp_path, inputs={1: {"noise_gated": True}})
    assert set(fed.states_through(flat(5))) == {State.LISTENING}


def test_no_frame_spans_a_gap(fed):
    assert [fed.hear(sounds.talk(0.8), follows_gap=True) for _ in range(3)] == [[], [], []]


def test_a_take_does_not_outlive_its_audio(fed):
    calibrator = fed.input.calibrator
    with pytest.raises(CalibrationError, match="No audio"):
        calibrator.start_take(1, 5)
    fed.hear(sounds.talk(1))
    calibrator.start_take(1, 5)
    fed.do(lambda: fed.runner.lose_audio(State.STALLED, "Stalled."))
    fed.hear(sounds.talk(6))
    [take] = calibrator.status().takes
    assert take.state == "refused" and "lost during the take" in take.reason


def test_a_restart_goes_on_from_the_learned_room(fed, tmp_path):
    fed.hear(sounds.talk(8, is_far=True))
    fed.runner.save()
    went_on, resumed, started = (
        each.hear(sounds.talk(1.5), follows_gap=True)[0].distance_m
        for each in (fed, Fed(tmp_path), Fed(tmp_path / "other"))
    )
    assert resumed == pytest.approx(went_on) and resumed != pytest.approx(started)


def test_a_rule_tells_once_of_each_outage_and_of_no_sound(tmp_path):
    fed = Fed(tmp_path, alerts={"deaf": {"not_hearing_s": 30, "cooldown_s": 0}})

    def alerts_after(seconds):
        if fed.input.deaf_since_s:
            fed.do(lambda: fed.runner.alert_if_deaf(fed.input.deaf_since_s + seconds))
        return [each for each in fed.messages if each.type == "alert"]

    for outages in (1, 2):
        fed.hear(sounds.talk(3))
        fed.do(lambda: fed.runner.lose_audio(State.STALLED, "The card delivers no audio."))
        assert [len(alerts_after(seconds)) for seconds in (29, 31, 500)] == [outages - 1, outages, outages]
    alert = alerts_after(0)[-1]
    assert (alert.alert, alert.kind, alert.event_id) == ("deaf", None, None)
    assert alert.text == "Channel 1 stopped hearing. The card delivers no audio."
