"""The energy gate: which frames hold a sound, as against the room's steady noise."""

from collections import deque

import numpy as np

from ssde_live.core.frames.frame import SILENCE_DBFS, Floats, Gating, without_dc

_MARGIN_DB = 4.5  # the most that still passes nine in ten frames of speech at 5 dB SNR
_STEADY_DB = 1.5
_MEMORY_S = 10.0
_BLOCKS = 20
_SLICE_S = 0.004
_DEAD_POWER = 1e-14


class Gate:
    """Follows the noise floor, which shows between syllables, so even a first frame can be judged."""

    def __init__(self, rate_hz: int, *, threshold_dbfs: float | None = None) -> None:
        self._fixed_dbfs = threshold_dbfs
        self._floors: deque[tuple[float, float]] = deque()
        # Rumble swells and fades by itself, so the floor is judged without each slice's mean and slope.
        length = round(rate_hz * _SLICE_S)
        self._trends = np.linalg.qr(np.vander(np.arange(length), 2))[0].astype(np.float32)

    def judge(self, samples: Floats, now_s: float) -> Gating:
        """`now_s` never runs backwards."""
        centred = without_dc(samples)
        level_dbfs = _db(float(centred @ centred) / len(centred))
        length = len(self._trends)
        slices = centred[: len(centred) // length * length].reshape(-1, length)
        trends = slices @ self._trends
        powers = (np.vecdot(slices, slices) - np.vecdot(trends, trends)) / length
        blocks = powers[: len(powers) // _BLOCKS * _BLOCKS].reshape(_BLOCKS, -1)
        # A block that digital silence reaches into says nothing about the room.
        live = np.sort(blocks.sum(axis=1)[blocks.min(axis=1) > _DEAD_POWER]) / blocks.shape[1]
        sound_db = _db(float(powers.sum()) / len(powers))

        while self._floors and self._floors[0][0] <= now_s - _MEMORY_S:
            self._floors.popleft()
        if len(live):
            own_floor_db = _db(float(live[len(live) // 10]))
            if sound_db - own_floor_db < _STEADY_DB and len(live) == _BLOCKS:
                self._floors.clear()  # all noise, so this is the floor now, even if a fan has just started
            self._floors.append((now_s, own_floor_db))
        floors = sorted(floor_db for _, floor_db in self._floors)
        above_db = sound_db - (floors[len(floors) // 4] if floors else sound_db)

        threshold_dbfs = level_dbfs - above_db + _MARGIN_DB if self._fixed_dbfs is None else self._fixed_dbfs
        return Gating(level_dbfs, threshold_dbfs, _db(10 ** (above_db / 10) - 1))


def _db(power: float) -> float:
    return float(10 * np.log10(power)) if power > 10 ** (SILENCE_DBFS / 10) else SILENCE_DBFS
