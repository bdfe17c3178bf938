"""The energy gate: which frames hold a sound, as against the room's steady noise."""

from collections import deque

import numpy as np

from ssde_live.core.frames.frame import SILENCE_DBFS, Floats, Gating

_MARGIN_DB = 4.5  # the most that still passes nine in ten frames of speech at 5 dB SNR
_STEADY_DB = 1.5
_MEMORY_S = 10.0
_BLOCKS = 20
_SLICE_S = 0.004
_DEAD_POWER = 1e-14
_LOUDEST_CHATTER_DBFS = -45.0  # a room's own noise is quieter; louder bursts are sounds

# An alarm is a tone that stands this far over the floor. A whine that was always there does not.
_ALARM_RISE_DB = 9.0
_ALARM_DEPTH_DB = 9.0  # with deeper gaps than this, a sound shows the floor by itself
_ASSUMED_FLOOR_DBFS = -60.0  # for a stream that begins with the alarm
_ALARM_HZ = (400, 4500)  # hum is lower; smoke alarms sound at 520 Hz or near 3.1 kHz
_TONE_WINDOW_S = 0.016  # short enough for a siren's sweep
_TONE_EVERY = 6  # windows; a dozen tell as much as all
_TONE_OVER_MEDIAN = 12.0  # white noise gives 1.4, and brown noise 4


class Gate:
    """Follows the noise floor, which shows between syllables, so even a first frame can be judged."""

    def __init__(self, rate_hz: int, *, threshold_dbfs: float | None = None) -> None:
        self._fixed_dbfs = threshold_dbfs
        self._floors: deque[tuple[float, float]] = deque()
        self._floor_db = _ASSUMED_FLOOR_DBFS
        self._peaks: deque[tuple[float, float]] = deque()
        self._tone_window = np.hanning(round(_TONE_WINDOW_S * rate_hz)).astype(np.float32)
        # Rumble swells and fades by itself, so the floor is judged without each slice's mean and slope.
        length = round(rate_hz * _SLICE_S)
        self._trends = np.linalg.qr(np.vander(np.arange(length), 2))[0].astype(np.float32)

    def judge(self, samples: Floats, now_s: float) -> Gating:
        """`samples` have no DC offset, and `now_s` never runs backwards."""
        level_dbfs = _db(float(samples @ samples) / len(samples))
        length = len(self._trends)
        slices = samples[: len(samples) // length * length].reshape(-1, length)
        trends = slices @ self._trends
        rumble = np.vecdot(trends, trends) / length
        powers = np.vecdot(slices, slices) / length - rumble
        blocks = _in_blocks(powers)
        block_powers = blocks.sum(axis=1) / blocks.shape[1]
        # A block that digital silence reaches into says nothing about the room.
        live = np.sort(block_powers[blocks.min(axis=1) > _DEAD_POWER])
        sound_db = _db(float(powers.sum()) / len(powers))
        own_floor_db = _db(float(live[len(live) // 10])) if len(live) else sound_db
        is_alarm = (
            sound_db > self._floor_db + _ALARM_RISE_DB
            and sound_db < own_floor_db + _ALARM_DEPTH_DB
            and self._is_tone(samples)
        )
        if len(live) and not is_alarm:
            self._follow(
                own_floor_db, now_s, is_steady=sound_db - own_floor_db < _STEADY_DB and len(live) == _BLOCKS
            )
        above_db = sound_db - self._floor_db if self._floors or is_alarm else 0.0
        if (
            above_db > _MARGIN_DB
            and not is_alarm
            and (self._is_chatter(slices, block_powers, now_s) or _is_gust(rumble, block_powers))
        ):
            above_db = 0.0

        threshold_dbfs = level_dbfs - above_db + _MARGIN_DB if self._fixed_dbfs is None else self._fixed_dbfs
        return Gating(level_dbfs, threshold_dbfs, _db(10 ** (above_db / 10) - 1))

    def _follow(self, own_floor_db: float, now_s: float, *, is_steady: bool) -> None:
        if is_steady:
            self._floors.clear()  # all noise, so this is the floor now, even if a fan has just started
        floors_db = _remembered(self._floors, own_floor_db, now_s)
        self._floor_db = floors_db[len(floors_db) // 4]

    def _is_tone(self, samples: Floats) -> bool:
        length = len(self._tone_window)
        windows = samples[: len(samples) // length * length].reshape(-1, length)[::_TONE_EVERY]
        power = np.square(np.abs(np.fft.rfft(windows * self._tone_window, norm="forward")))
        low, high = (round(hz * _TONE_WINDOW_S) for hz in _ALARM_HZ)
        in_band = power[:, low:high].sum(axis=1)
        if in_band.sum() < 2 * power[:, 3:low].sum():
            return False
        medians = np.sort(power[:, low:high])[:, (high - low) // 2]
        return bool(
            np.count_nonzero(in_band > _TONE_OVER_MEDIAN * (high - low) * medians) > 0.7 * len(windows)
        )

    def _is_chatter(self, slices: Floats, block_powers: Floats, now_s: float) -> bool:
        """A camera's noise gate that opens on the noise: always to one level, and in the floor's colour."""
        peak_db = _db(float(block_powers.max()))
        peaks_db = _remembered(self._peaks, peak_db, now_s)
        is_one_level = peak_db - 2 < peaks_db[len(peaks_db) // 4] and peaks_db[-1] < peak_db + 2
        if peak_db > _LOUDEST_CHATTER_DBFS or now_s - self._peaks[0][0] < 2 or not is_one_level:
            return False
        steps = np.diff(slices)
        treble = _in_blocks(np.vecdot(steps, steps)).sum(axis=1) / (block_powers + _DEAD_POWER)
        quiet, _, _, loud = treble[np.argsort(block_powers)].reshape(4, -1).mean(axis=1)
        is_one_colour = treble.max() < 3 * treble.min() and 0.7 * quiet < loud < 1.3 * quiet
        return bool(is_one_colour) and not self._is_tone(slices.ravel())


def _is_gust(rumble: Floats, block_powers: Floats) -> bool:
    """Wind on the microphone: rumble that swells gently, and takes the rest of the frame with it."""
    over_rest = float(rumble.sum()) / len(rumble) / (float(block_powers.sum()) / _BLOCKS + _DEAD_POWER)
    if over_rest < 6:
        return False
    if (block_powers[2:] > 6 * np.maximum(block_powers[:-2], block_powers[1:-1])).any():  # a thud
        return False
    is_all_leakage = over_rest > 500
    return bool(is_all_leakage or np.corrcoef(_in_blocks(rumble).sum(axis=1), block_powers)[0, 1] > 0.6)


def _in_blocks(by_slice: Floats) -> Floats:
    return by_slice[: len(by_slice) // _BLOCKS * _BLOCKS].reshape(_BLOCKS, -1)


def _remembered(memory: deque[tuple[float, float]], level_db: float, now_s: float) -> list[float]:
    """Adds a level, forgets the old ones, and gives the rest from the lowest."""
    memory.append((now_s, level_db))
    while memory[0][0] <= now_s - _MEMORY_S:
        memory.popleft()
    return sorted(each_db for _, each_db in memory)


def _db(power: float) -> float:
    return float(10 * np.log10(power)) if power > 10 ** (SILENCE_DBFS / 10) else SILENCE_DBFS
