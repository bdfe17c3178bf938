"""What `import ssde_live` offers: the daemon's own core, for arrays and files."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from os import PathLike, fspath
from pathlib import Path

from numpy.typing import ArrayLike

from ssde_live.config.layers import settings_from
from ssde_live.config.setups import load_setups
from ssde_live.core import listener
from ssde_live.core.distance.calibration import Calibration, fit_calibration
from ssde_live.core.frames.frame import FRAME_S, Floats
from ssde_live.core.messages import SoundMessage
from ssde_live.core.setup import Setup
from ssde_live.core.takes import TakeRecorder
from ssde_live.errors import AudioError, CalibrationError, ConfigError
from ssde_live.limits import MAX_TAKE_S, MAX_TAKES
from ssde_live.loading import load_model
from ssde_live.sources.arrays import array_blocks, as_audio, checked_rate, rows_of
from ssde_live.sources.files import AudioFile

FileName = str | PathLike[str]


class Listener(listener.Listener):
    """Hears one source's audio as it comes, and returns messages. After it is made, it does no I/O.

    Parameters
    ----------
    rate_hz : int, 4000 to 768000
        The sample rate of the blocks.
    channels : iterable of int, counted from 1
        The columns to listen to. By default those of `config`, or else only the first.
    config : path
        A config file, for its positions, zones, alerts and known sources. Nobody is notified.
    source : str
        The name that messages carry. Where `config` has several sources, it chooses one.
    model : path
        An ONNX file from `ssde-train`, in place of the shipped model.
    calibration : Calibration or path
        From `calibrate` or `ssde-live calibrate`.
    hop_s : float, 0.05 to 1
        Seconds from one 1-second frame to the next. By default 1.
    threshold_dbfs : float, -120 to 0
        The level that a frame must reach. By default it follows the noise floor.

    Raises
    ------
    ConfigError, ModelError, CalibrationError
        With the cause and the fix.

    Examples
    --------
    >>> listener = ssde_live.Listener(44_100)
    >>> for block in blocks:
    ...     for message in listener.push(block):
    ...         print(message)
    >>> listener.end()
    """

    def __init__(
        self,
        rate_hz: float,
        *,
        channels: Iterable[int] | None = None,
        config: FileName | None = None,
        source: str | None = None,
        model: FileName | None = None,
        calibration: Calibration | FileName | None = None,
        hop_s: float | None = None,
        threshold_dbfs: float | None = None,
    ) -> None:
        self.rate_hz = checked_rate(rate_hz)
        super().__init__(_setup(None, channels, config, source, model, calibration, hop_s, threshold_dbfs))

    def push(self, block: ArrayLike, *, now: datetime | None = None) -> list[SoundMessage]:
        """Hear the next block, which may be of any length. It is not kept, so its buffer can be used again.

        Parameters
        ----------
        block : array, shape (samples,) or (samples, channels)
            Floats with a full scale of 1, or integers of 8, 16 or 32 bits.
        now : datetime
            The local time of the block's last sample. With it, messages carry `time` in place of
            `offset_s`, and alerts keep to their `hours`.

        Returns
        -------
        list of Prediction, Event, ZoneCrossed, Alert and RoomChanged
            For the frames that this block completes, so often empty.

        Raises
        ------
        AudioError
            If the array is not audio, or lacks one of the channels.
        """
        return self.hear(rows_of(as_audio(block), tuple(self.setup.inputs)), self.rate_hz, now)


def analyze(
    audio: FileName | ArrayLike,
    rate_hz: float | None = None,
    *,
    channels: Iterable[int] | None = None,
    config: FileName | None = None,
    source: str | None = None,
    model: FileName | None = None,
    calibration: Calibration | FileName | None = None,
    hop_s: float | None = None,
    threshold_dbfs: float | None = None,
) -> Iterator[SoundMessage]:
    """The messages for a whole recording, in order of time and in constant memory.

    Parameters
    ----------
    audio : path, or array of shape (samples,) or (samples, channels)
        Any file that ffmpeg plays. An array holds floats with a full scale of 1, or integers of 8, 16 or
        32 bits, as soundfile and sounddevice give them. At least 1 s long.
    rate_hz : int, 4000 to 768000
        An array's sample rate. A file states its own.
    channels, config, source, model, calibration, hop_s, threshold_dbfs
        As for `Listener`.

    Yields
    ------
    Prediction, Event, ZoneCrossed, Alert or RoomChanged
        Each has `type`, and `offset_s`, its place in the recording.

    Raises
    ------
    AudioError
        If the audio cannot be read or is too short. A damaged file first yields what it holds.
    ConfigError, ModelError, CalibrationError
        With the cause and the fix.

    Examples
    --------
    >>> [m.distance_m for m in ssde_live.analyze("talk.wav") if m.type == "prediction"]
    [1.08, 1.12, 1.95]
    """
    path = fspath(audio) if isinstance(audio, str | PathLike) else None
    setup = _setup(path, channels, config, source, model, calibration, hop_s, threshold_dbfs)
    blocks = _blocks(audio, rate_hz, tuple(setup.inputs))
    return (message for batch in hear_recording(setup, blocks, path or "The array") for message in batch)


def calibrate(
    takes: Mapping[float, FileName | ArrayLike] | Iterable[tuple[float, FileName | ArrayLike]],
    rate_hz: float | None = None,
    *,
    channel: int = 1,
    model: FileName | None = None,
    threshold_dbfs: float | None = None,
) -> Calibration:
    """Fit distances to one room and microphone, from recordings of a talker at measured distances.

    Parameters
    ----------
    takes : mapping, or pairs, of metres (0.2 to 20) and a path or an array
        Up to 20. About 20 s of talk at each of three distances is best. The first 5 minutes of each count.
    rate_hz : int, 4000 to 768000
        The arrays' sample rate.
    channel : int, counted from 1
        The microphone.
    model, threshold_dbfs
        As for `Listener`.

    Returns
    -------
    Calibration
        For `calibration=`. Its `to_json()` is the file that `--calibration` reads.

    Raises
    ------
    CalibrationError
        If a take is silent, clipped or too short, with the fix.
    """
    pairs = list(takes.items() if isinstance(takes, Mapping) else takes)
    if len(pairs) > MAX_TAKES:
        raise CalibrationError(f"Too many takes: the limit is {MAX_TAKES}.")
    loaded, heard = load_model(Path(model) if model else None), []
    for distance_m, audio in pairs:
        recorder = TakeRecorder(loaded, distance_m, MAX_TAKE_S, threshold_dbfs)
        for samples, own_rate_hz in _blocks(audio, rate_hz, (channel,)):
            recorder.push(samples[0], own_rate_hz)
            if not recorder.is_recording:
                break
        else:
            recorder.end()
        if recorder.take is None:
            place = f"{fspath(audio)}: " if isinstance(audio, str | PathLike) else ""
            raise CalibrationError(f"{place}{recorder.refusal}")
        heard.append(recorder.take)
    return fit_calibration(heard, loaded)


def hear_recording(
    setup: Setup, blocks: Iterable[tuple[Floats, int]], name: str
) -> Iterator[list[SoundMessage]]:
    """The messages of each block of (channels, samples) with its rate, and then those of the end."""
    hearing, heard_s = listener.Listener(setup), 0.0
    try:
        for samples, rate_hz in blocks:
            heard_s += samples.shape[1] / rate_hz
            yield hearing.hear(samples, rate_hz)
    except AudioError:
        yield hearing.end()
        raise
    yield hearing.end()
    if heard_s < FRAME_S - 1e-6:
        raise AudioError(f"{name}: too short: {heard_s:.2f} s. A distance needs {FRAME_S:g} s of audio.")


def for_recording(setup: Setup, path: str, *, has_name: bool) -> Setup:
    """Messages name the file: as their `source`, or as `file` where the source has a name of its own."""
    text = path.encode(errors="backslashreplace").decode()  # a file's name need not be valid UTF-8
    return replace(setup, file=text) if has_name else replace(setup, source=text)


def _setup(
    path: str | None,
    channels: Iterable[int] | None,
    config: FileName | None,
    source: str | None,
    model: FileName | None,
    calibration: Calibration | FileName | None,
    hop_s: float | None,
    threshold_dbfs: float | None,
) -> Setup:
    arguments = {
        "channels": list(channels) if isinstance(channels, Iterable) else channels,
        "model": model,
        "calibration": None if isinstance(calibration, Calibration) else calibration,
        "hop_s": hop_s,
        "threshold_dbfs": threshold_dbfs,
    }
    settings = settings_from(Path(config) if config else None, arguments, source if config else None)
    if len(settings.sources) > 1:
        raise ConfigError(f"{config} has several sources. Choose one with source=.")
    [setup] = load_setups(settings).values()
    if isinstance(calibration, Calibration):
        calibration.check(setup.model)
        inputs = {
            channel: replace(each, calibration=calibration)
            if calibration.serves(channel, setup.inputs)
            else each
            for channel, each in setup.inputs.items()
        }
        setup = replace(setup, inputs=inputs)
    has_name = bool(source) or settings.has_named_sources
    setup = replace(setup, source=source or (setup.source if has_name else "audio"))
    return for_recording(setup, path, has_name=has_name) if path else setup


def _blocks(
    audio: FileName | ArrayLike, rate_hz: float | None, channels: tuple[int, ...]
) -> Iterator[tuple[Floats, int]]:
    """An array is checked at once, and a file when it is first read."""
    if isinstance(audio, str | PathLike):
        return _file_blocks(fspath(audio), channels)
    return array_blocks(audio, rate_hz, channels)


def _file_blocks(path: str, channels: tuple[int, ...]) -> Iterator[tuple[Floats, int]]:
    with AudioFile(path, channels) as file:
        for samples in file.blocks():
            yield samples, file.rate_hz
