"""What a virtual card cannot do: refuse a rate, and overflow."""

import json
from types import SimpleNamespace

import numpy as np

from ssde_live.sources.capture import portaudio as capture
from ssde_live.sources.capture.child import HEADER
from ssde_live.sources.devices import Input


class FixedRatePortAudio:
    PortAudioError = OSError

    def check_input_settings(self, *_, samplerate):
        raise OSError("Invalid sample rate")

    def RawInputStream(self, rate_hz, *_, latency, callback):
        self.rate_hz, self._callback, self._buffer = rate_hz, callback, np.zeros(2, np.float32)
        return SimpleNamespace(start=lambda: None)

    def deliver(self, value, overflow=False):
        self._buffer[:] = (0, value)  # PortAudio uses one array again and again
        self._callback(self._buffer, 1, None, SimpleNamespace(input_overflow=overflow))


def start():
    portaudio = FixedRatePortAudio()
    packets = capture._record(portaudio, 0, Input("mic (hw:1,0)", 2, 48_000, False), [2], 0.1)
    return portaudio, json.loads(next(packets)[HEADER.size :]), packets


def value_and_loss(packet):
    return np.frombuffer(packet[HEADER.size :], np.float32).item(), HEADER.unpack_from(packet)[-1]


def test_a_card_without_44100_hz_is_opened_at_its_own_rate():
    portaudio, opened, _ = start()
    assert portaudio.rate_hz == 48_000 and opened == ["mic", 48_000]


def test_an_overflow_is_reported_as_a_gap():
    portaudio, _, packets = start()
    portaudio.deliver(1)
    portaudio.deliver(2, overflow=True)
    assert [value_and_loss(next(packets)) for _ in range(2)] == [(1, 0), (2, 1)]


def test_a_full_backlog_drops_and_counts_its_oldest_blocks():
    portaudio, _, packets = start()
    for value in range(capture.BACKLOG_BLOCKS + 3):
        portaudio.deliver(value)
    assert value_and_loss(next(packets)) == (3, 3)
