"""The capture process of a card: the only code that touches PortAudio.

PortAudio can hang or crash when a card goes away, and never refreshes its list of devices. So each
attempt gets a process of its own, which never closes the card: it exits or is killed. It imports
little, and no numpy, to start fast and stay small.

Its request is {"device": name or null, "channels": [1], "block_s": 0.25}, or null to list the inputs.
"""

import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ssde_live.errors import SourceError
from ssde_live.sources.capture import child
from ssde_live.sources.capture.child import Kind, pack, pack_json
from ssde_live.sources.devices import Input, choose_input

RATE_HZ = 44_100
MIN_BUFFER_S = 0.3
BACKLOG_BLOCKS = 20
# A sound server mixes a card's inputs down when it is asked for fewer than the card has.
MIN_OPENED_CHANNELS = 4


def _packets(request: dict[str, Any] | None) -> Iterator[bytes]:
    portaudio = _load_portaudio()
    inputs = _list_inputs(portaudio)
    if request is None:
        yield pack_json(Kind.INPUTS, list(inputs))
    else:
        chosen = choose_input(request["device"], list(inputs))
        yield from _record(portaudio, inputs[chosen], chosen, request["channels"], request["block_s"])


def _load_portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise SourceError(
            "PortAudio is not installed. On Debian: sudo apt install libportaudio2", lasting=True
        ) from None
    return sounddevice


def _list_inputs(portaudio: Any) -> dict[Input, int]:
    """Each input with its index, which means nothing outside this process."""
    default = portaudio.default.device[0]
    return {
        Input(info["name"], channels, round(info["default_samplerate"]), index == default): index
        for index, info in enumerate(portaudio.query_devices())
        if (channels := info["max_input_channels"])
    }


def _record(
    portaudio: Any, index: int, chosen: Input, channels: list[int], block_s: float
) -> Iterator[bytes]:
    if max(channels) > chosen.channels:
        raise SourceError(
            f'"{chosen.name}" has no channel {max(channels)}: it has {chosen.channels}. '
            "Choose another with --channels.",
            lasting=True,
        )
    opened = min(chosen.channels, max(MIN_OPENED_CHANNELS, *channels))
    try:
        portaudio.check_input_settings(index, opened, "float32", samplerate=RATE_HZ)
        rate_hz = RATE_HZ
    except portaudio.PortAudioError:  # PortAudio does not resample
        rate_hz = chosen.rate_hz

    backlog: queue.Queue[tuple[int, float, bytes]] = queue.Queue(BACKLOG_BLOCKS)
    count = 0

    def on_audio(data: Any, _frames: int, _time: Any, status: Any) -> None:
        """Runs on PortAudio's thread: it must copy, and neither block nor raise."""
        nonlocal count
        count += 1 + status.input_overflow  # an overflow's length is unknown: call it one block
        if backlog.full():
            with suppress(queue.Empty):
                backlog.get_nowait()
        backlog.put_nowait((count, time.monotonic(), bytes(data)))

    buffer_s = max(3 * block_s, MIN_BUFFER_S)
    stream = portaudio.RawInputStream(
        rate_hz, round(block_s * rate_hz), index, opened, "float32", latency=buffer_s, callback=on_audio
    )
    stream.start()
    yield pack_json(Kind.OPENED, [chosen.lasting_name, rate_hz])
    sent = 0
    while True:
        number, ended_at_s, data = backlog.get()
        interleaved = memoryview(data).cast("f")
        payload = b"".join(interleaved[channel - 1 :: opened].tobytes() for channel in channels)
        yield pack(Kind.AUDIO, payload, ended_at_s, number - sent - 1)
        sent = number


if __name__ == "__main__":
    child.serve(_packets)
