"""A source that never moves, such as a television: what is stored of it, and how it is recognised."""

import codecs
import math
from collections import defaultdict, deque
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError

from ssde_live.core.frames.frame import Floats, Frame
from ssde_live.core.recognition.reflections import DELAYS, Match, PatternReader, Template, broadband_db
from ssde_live.errors import KnownSourceError

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64, pattern=r"^[^\x00-\x1f\x7f]*$")
]
Pattern = Annotated[
    tuple[Annotated[float, Field(ge=-100, le=100)], ...], Field(min_length=DELAYS, max_length=DELAYS)
]

# In standard errors of the share: over all temperatures, and at the one that has lately fitted.
SURE_ERRORS = 5.5
_PLAYING_ERRORS = 4.5
_PLAYING_S = 60.0
# The least share, against the source's usual one. A sound that is 6 dB louder than the source leaves about
# 0.3 of it and raises the level by 7 dB, so more is asked of a frame that is louder than the source has been.
_LEAST_SHARE, _UNMIXED_SHARE = 0.45, 0.7
_LOUDER_DB, _FAR_LOUDER_DB = 4.5, 8.5
# A held note hides the pattern, and so does a clatter as loud as the source. So amid its sound, a trace of it
# is enough in a frame that is no louder, and a frame that cannot rule it out is let pass.
_AMID_S, _TRACE_SHARE, _TRACE_ERRORS = 2.0, 0.14, 2.5
_PAUSE_S, _AFTER_PAUSE_ERRORS = 8.0, 3.0
# A smoke alarm or a scream leaves the pattern whole between its harmonics. It shows as a rise in level
# of the first figure, which exceeds the broadband rise by the second. A rise in volume raises both alike.
_TONE_OVER_DB, _TONE_EXCESS_DB = 9.0, 5.0
_REMEMBERED_FRAMES = 60
_SPOT_M = 0.5  # how far a position may lie from the learned one, beyond its own radius


def checked_name(text: str) -> str:
    try:
        return TypeAdapter(Name).validate_python(text)
    except ValidationError:
        raise KnownSourceError("Give the source a name of 1 to 64 characters, on one line.") from None


class KnownSource(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    format_version: Literal[1] = 1
    name: Name
    source: str | None = None
    """The name under [sources] of the microphones that learned it, where they have one."""
    position_m: tuple[float, float, float] | None = None
    patterns: Annotated[dict[int, Pattern], Field(min_length=1)]
    """By channel."""

    @classmethod
    def from_json(cls, text: bytes) -> "KnownSource":
        try:
            return cls.model_validate_json(text.removeprefix(codecs.BOM_UTF8))
        except ValidationError as error:
            if any(problem["loc"] == ("format_version",) for problem in error.errors()):
                raise KnownSourceError(
                    "It was learned by another release. Upgrade, or learn it again."
                ) from None
            raise KnownSourceError(
                "It is damaged or is not from `ssde-live learn`. Learn it again."
            ) from None

    def to_json(self) -> str:
        return f"{self.model_dump_json()}\n"

    def belongs_to(self, source: str, sources: Container[str]) -> bool:
        """One whose source has been renamed is tried on all: its pattern fits only its own place."""
        return self.source == source or self.source not in sources

    def shares_spot_with(self, other: "KnownSource") -> bool:
        return any(
            Template(np.array(self.patterns[n], np.float32))
            .match(np.array(other.patterns[n], np.float32))
            .share
            > _LEAST_SHARE
            for n in self.patterns.keys() & other.patterns.keys()
        )


class Recogniser:
    """Follows one source's inputs. It costs nothing while it knows no sources."""

    def __init__(self, known: Iterable[KnownSource] = ()) -> None:
        self._reader = PatternReader()
        self._followers: list[_Follower] = []
        self.replace(known)

    def replace(self, known: Iterable[KnownSource]) -> None:
        """Those that it knew already keep what has been heard of them."""
        kept = {id(follower.known): follower for follower in self._followers}
        self._followers = [kept.get(id(each)) or _Follower(each) for each in known]

    def recognise(
        self,
        frames: Mapping[int, Frame],
        position_m: Sequence[float] | None = None,
        radius_m: float | None = None,
    ) -> str | None:
        """The name of the known source that makes this moment's sound. Give it quiet moments too."""
        if not self._followers:
            return None
        heard = {n: (frames[n], pattern) for n, pattern in self._reader.read(frames).items()}
        found = [
            (follower.judge(heard, position_m, radius_m), follower.known.name) for follower in self._followers
        ]
        share, name = max(found)
        return name if share > 0 else None


class _Follower:
    """One known source, with its temperature, level and share as they have lately been."""

    def __init__(self, known: KnownSource) -> None:
        self.known = known
        self._templates = {n: Template(np.array(each, np.float32)) for n, each in known.patterns.items()}
        self._sure_at_s = self._found_at_s = -math.inf
        self._stretch: int | None = None
        self._shares: deque[float] = deque([1.0] * 3, _REMEMBERED_FRAMES)
        self._levels: dict[int, deque[tuple[float, float]]] = defaultdict(lambda: deque(maxlen=20))

    def judge(
        self,
        heard: Mapping[int, tuple[Frame, Floats]],
        position_m: Sequence[float] | None,
        radius_m: float | None,
    ) -> float:
        """Its share of the sound if the sound is its own, or else 0."""
        frames = {channel: frame for channel, (frame, _) in heard.items() if channel in self._templates}
        if not frames:
            return 0
        clearest = max(frames, key=lambda channel: frames[channel].gating.snr_db)
        if any(frame.gating.snr_db > frames[clearest].gating.snr_db + 3 for frame, _ in heard.values()):
            return 0  # it is clearer at an input that never heard this source
        now_s = frames[clearest].offset_s
        is_playing = 0 <= now_s - self._sure_at_s < _PLAYING_S
        lead = self._templates[clearest].match(heard[clearest][1], self._stretch if is_playing else None)
        if is_playing and lead.share < SURE_ERRORS * lead.error:  # the temperature may have been misjudged
            anew = self._templates[clearest].match(heard[clearest][1])
            lead = anew if anew.share >= SURE_ERRORS * anew.error else lead
        others = [self._templates[n].match(heard[n][1], lead.stretch) for n in frames if n != clearest]
        share, error = _pooled([lead, *others])
        is_elsewhere = self._is_elsewhere(position_m, radius_m)
        return self._decide(Match(share, error, lead.stretch), frames, is_playing, is_elsewhere)

    def _decide(
        self, match: Match, frames: Mapping[int, Frame], is_playing: bool, is_elsewhere: bool
    ) -> float:
        share, error, stretch = match
        now_s = next(iter(frames.values())).offset_s
        # Moved furniture and open doors weaken the pattern for good.
        usual_share = min(max(_quantile(self._shares, 0.6), 0.55), 1.5)

        over_db, broadband_over_db = max(self._rises_db(n, frame) for n, frame in frames.items())
        if over_db > _TONE_OVER_DB and over_db - broadband_over_db > _TONE_EXCESS_DB:
            return 0
        if is_elsewhere:  # no veto, because a position lags behind a change of source
            least_share, least_errors = _UNMIXED_SHARE, SURE_ERRORS
        elif not is_playing:
            least_share, least_errors = _LEAST_SHARE, SURE_ERRORS
        elif over_db < _LOUDER_DB and now_s - self._found_at_s <= _AMID_S + 1e-6:
            least_share, least_errors = _TRACE_SHARE, _TRACE_ERRORS
            if share < _TRACE_ERRORS * error and share + 2 * error > _TRACE_SHARE:
                return _TRACE_SHARE
        elif over_db < _LOUDER_DB and now_s - self._found_at_s <= _PAUSE_S:
            least_share, least_errors = _LEAST_SHARE, _AFTER_PAUSE_ERRORS
        else:
            ramp = np.interp(over_db, (_LOUDER_DB, _FAR_LOUDER_DB), (_LEAST_SHARE, _UNMIXED_SHARE))
            least_share, least_errors = float(ramp), _PLAYING_ERRORS
        if share < least_errors * error or share + error < least_share * usual_share:
            return 0
        self._found_at_s = now_s
        if share >= SURE_ERRORS * error and share >= _LEAST_SHARE * usual_share:
            self._sure_at_s, self._stretch = now_s, stretch
            self._shares.append(share)
            if share >= _UNMIXED_SHARE * usual_share:
                for channel, frame in frames.items():
                    self._levels[channel].append((frame.gating.level_dbfs, broadband_db(frame)))
        return share

    def _rises_db(self, channel: int, frame: Frame) -> tuple[float, float]:
        """Of its level and its broadband level, over the source's usual ones."""
        if len(self._levels[channel]) < 3:
            return 0, 0
        levels, broadband = zip(*self._levels[channel], strict=True)
        return frame.gating.level_dbfs - _quantile(levels, 0.5), broadband_db(frame) - _quantile(
            broadband, 0.5
        )

    def _is_elsewhere(self, position_m: Sequence[float] | None, radius_m: float | None) -> bool:
        if self.known.position_m is None or position_m is None or radius_m is None:
            return False
        return math.dist(position_m[:2], self.known.position_m[:2]) > _SPOT_M + radius_m


def _pooled(matches: list[Match]) -> tuple[float, float]:
    weights = [match.error**-2 for match in matches]
    share = sum(match.share * weight for match, weight in zip(matches, weights, strict=True)) / sum(weights)
    return share, sum(weights) ** -0.5


def _quantile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[int(share * len(ordered))]
