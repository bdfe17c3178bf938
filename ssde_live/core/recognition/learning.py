"""Learns a known source from its sound, and finds fixed spots that are worth learning."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from ssde_live.core.frames.frame import FRAME_S, Floats, Frame
from ssde_live.core.recognition.known_source import SURE_ERRORS, KnownSource, Recogniser
from ssde_live.core.recognition.reflections import PatternReader, precision, regress
from ssde_live.errors import KnownSourceError
from ssde_live.limits import LEARNING_S, MIN_LEARNING_S

PATIENCE = 4
"""Live learning stops after this many times its length, and makes do with what it has heard."""

_LEAST_FITTING_SHARE = 0.6  # of the frames; a source alone gives over 0.9

_SPOT_EVERY_S = 3.0  # which spares two thirds of the work
_SPOT_FRAMES = 40
_MOST_CANDIDATES = 6
_MOST_SUGGESTIONS = 3


class Learner:
    """Is given each moment of one source's inputs. It keeps patterns, never audio."""

    def __init__(self, needed_s: float = LEARNING_S) -> None:
        self.needed_s = needed_s
        self.heard_s = 0.0
        self._reader = PatternReader()
        self._evidence = _Evidence()
        self._next_s = 0.0

    @property
    def done(self) -> bool:
        return self.heard_s >= self.needed_s

    def push(self, frames: Mapping[int, Frame], position_m: Sequence[float] | None = None) -> None:
        now_s = _offset_s(frames)
        if self.done or now_s < self._next_s:
            return
        if patterns := self._reader.read(frames):
            self._evidence.add(patterns, position_m)
            self.heard_s += FRAME_S
            self._next_s = now_s + FRAME_S - 1e-6  # overlapping frames would vouch for each other

    def result(self, name: str, source: str | None = None) -> KnownSource:
        if self.heard_s < MIN_LEARNING_S:
            raise KnownSourceError(
                f"Only {self.heard_s:.0f} s of sound was heard, "
                f"and learning needs at least {MIN_LEARNING_S} s. "
                "Let the source play speech for a minute, at its usual volume or louder."
            )
        known = self._evidence.known_source(name, source)
        if known is None:
            raise KnownSourceError(
                "The sound did not come from one fixed spot. Let the source play speech alone, "
                "with nobody talking or walking about, and try again."
            )
        return known


@dataclass
class Suggestion:
    """A fixed spot that keeps being heard."""

    id: int
    known: KnownSource
    kind: str
    """The commonest."""
    distance_m: float
    heard_s: float
    last_heard_s: float
    """As an offset in the stream."""
    is_dismissed: bool = False


class Spotter:
    """Is given each moment that no known source explains, the quiet ones too."""

    def __init__(self, next_id: Callable[[], int]) -> None:
        self.suggestions: list[Suggestion] = []
        self.now_s = 0.0
        self._reader = PatternReader()
        self._recogniser = Recogniser()
        self._candidates: list[_Evidence] = []
        self._next_id = next_id
        self._next_s = 0.0

    def push(
        self,
        frames: Mapping[int, Frame],
        kind: str,
        distance_m: float,
        position_m: Sequence[float] | None = None,
    ) -> None:
        now_s = self.now_s = _offset_s(frames)
        if now_s < self._next_s:
            return
        self._next_s = now_s + _SPOT_EVERY_S - 1e-6
        name = self._recogniser.recognise(frames)
        if suggestion := next((each for each in self.suggestions if each.known.name == name), None):
            suggestion.heard_s += _SPOT_EVERY_S
            suggestion.last_heard_s = now_s
        elif patterns := self._reader.read(frames):
            candidate = self._candidate_for(patterns)
            candidate.add(patterns, position_m)
            candidate.kinds[kind] += 1
            candidate.distances_m.append(distance_m)
            if candidate.count >= _SPOT_FRAMES:
                self._candidates.remove(candidate)
                self._suggest(candidate, now_s)

    def withdraw(self, known: KnownSource) -> None:
        """Stops offering the spot of a source that is now known."""
        self._keep([each for each in self.suggestions if not known.shares_spot_with(each.known)])

    def _candidate_for(self, patterns: dict[int, Floats]) -> "_Evidence":
        """The one that these patterns fit, or a new one in place of the one that was heard longest ago."""
        weights = {channel: precision(pattern) for channel, pattern in patterns.items()}
        best = max(self._candidates, key=lambda each: each.fit(patterns, weights), default=None)
        if best and best.fit(patterns, weights) >= SURE_ERRORS:
            self._candidates.remove(best)
        else:
            best = _Evidence()
            if len(self._candidates) == _MOST_CANDIDATES:
                # Passing sounds leave one frame each, and must not push out a spot that has several.
                self._candidates.remove(min(self._candidates[:-1], key=lambda each: each.count > 2))
        self._candidates.append(best)
        return best

    def _suggest(self, candidate: "_Evidence", now_s: float) -> None:
        number = self._next_id()
        if known := candidate.known_source(str(number), None):
            kind, distance_m = candidate.kinds.most_common(1)[0][0], median(candidate.distances_m)
            new = Suggestion(number, known, kind, distance_m, candidate.count * _SPOT_EVERY_S, now_s)
            self._keep(
                sorted([*self.suggestions, new], key=lambda each: -each.last_heard_s)[:_MOST_SUGGESTIONS]
            )

    def _keep(self, suggestions: list[Suggestion]) -> None:
        self.suggestions = suggestions
        self._recogniser.replace(each.known for each in suggestions)


@dataclass(eq=False)
class _Evidence:
    """The frames that are thought to come from one spot."""

    count: int = 0
    patterns: dict[int, list[Floats]] = field(default_factory=lambda: defaultdict(list))
    sums: dict[int, Floats] = field(default_factory=dict)
    positions_m: list[Sequence[float]] = field(default_factory=list)
    distances_m: list[float] = field(default_factory=list)
    kinds: Counter[str] = field(default_factory=Counter)

    def add(self, patterns: Mapping[int, Floats], position_m: Sequence[float] | None) -> None:
        self.count += 1
        for channel, pattern in patterns.items():
            self.patterns[channel].append(pattern)
            self.sums[channel] = self.sums.get(channel, 0) + pattern * precision(pattern)
        if position_m is not None:
            self.positions_m.append(position_m)

    def fit(self, patterns: Mapping[int, Floats], weights: Mapping[int, Floats]) -> float:
        """In standard errors, at the first input that both have."""
        for channel in patterns.keys() & self.sums.keys():
            slope, error = regress(patterns[channel], self.sums[channel], weights[channel])
            return slope / error
        return 0

    def known_source(self, name: str, source: str | None) -> KnownSource | None:
        learned = {
            channel: tuple(pattern.astype(float).round(5).tolist())
            for channel, patterns in self.patterns.items()
            if len(patterns) >= self.count / 3
            and (pattern := _common_pattern(np.array(patterns))) is not None
        }
        if not learned:
            return None
        placed = len(self.positions_m) >= self.count / 2
        position_m = (
            tuple(round(median(axis), 2) for axis in zip(*self.positions_m, strict=True)) if placed else None
        )
        return KnownSource(name=name, source=source, position_m=position_m, patterns=learned)


def _common_pattern(patterns: Floats) -> Floats | None:
    """What the frames share, without those that came from elsewhere. None if too many did."""
    weights = np.array([precision(pattern) for pattern in patterns])
    kept = np.ones(len(patterns), bool)
    for _ in range(2):
        weighted = (weights * patterns)[kept].sum(axis=0)
        total = weights[kept].sum(axis=0)
        # Each frame is held against the mean of the others.
        others = (weighted - weights * patterns * kept[:, None]) / (total - weights * kept[:, None])
        shares, errors = np.array([regress(*each) for each in zip(patterns, others, weights, strict=True)]).T
        usual_share = median(shares[kept])
        kept = (shares > 4 * errors) & (shares > usual_share / 2)
        if kept.mean() < _LEAST_FITTING_SHARE:
            return None
    mean: Floats = (weights * patterns)[kept].sum(axis=0) / weights[kept].sum(axis=0)
    return mean * float(median(shares[kept]))


def _offset_s(frames: Mapping[int, Frame]) -> float:
    return next(iter(frames.values())).offset_s
