"""The room term: the slow half of a distance, which a fixed microphone has hours to learn."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from ssde_live.core.distance.model import Model, Observation

_MEMORY_S = 1800.0  # of sound; silence does not age a room
_RECENT_S = 8.0  # a sentence or two, so that one odd frame counts for little
_SETTLED_S = 10.0  # the least sound that says more of the room than of one talker's spot
_CARRIED_S = 60.0
# How far the recent sound must stand from the room's, and for how long, to count as another room.
# Any less, and a talker who changes place in one room sets it off.
_MOVED_LOG_RT60 = 0.45
_MOVED_TERM = 0.6
_MOVED_S = 16.0


class RoomTerm(NamedTuple):
    value: float
    variance: float


@dataclass
class Votes:
    """Means over frames, each weighted by its confidence."""

    seconds: Annotated[float, Field(ge=0)] = 0.0
    weight: Annotated[float, Field(ge=0)] = 0.0
    term: Annotated[float, Field(gt=-10, lt=10)] = 0.0
    bias_variance: Annotated[float, Field(ge=0)] = 0.0
    log_rt60: float = 0.0

    def add(self, observation: Observation, seconds: float, memory_s: float = math.inf) -> None:
        weight = seconds / observation.room_spread**2
        self.seconds += seconds
        self.weight = self.weight * math.exp(-seconds / memory_s) + weight
        share = weight / self.weight
        self.term += share * (observation.room_term - self.term)
        self.bias_variance += share * (observation.bias_spread**2 - self.bias_variance)
        self.log_rt60 += share * (observation.log_rt60 - self.log_rt60)

    def differs_from(self, term: float, log_rt60: float) -> bool:
        return math.hypot((self.term - term) / _MOVED_TERM, (self.log_rt60 - log_rt60) / _MOVED_LOG_RT60) > 1


class RoomState(BaseModel):
    """What is kept across restarts."""

    model_config = ConfigDict(allow_inf_nan=False)

    format_version: Literal[1] = 1
    model_id: str
    votes: Votes
    calibration_intercept: float | None = None
    """Of the calibration that was in use, which tells it from one that was made since."""

    def votes_for(self, model: Model) -> Votes | None:
        """In that model's terms, or None if it is no relation of the model that cast them."""
        if self.model_id == model.id:
            return self.votes
        if carry := model.earlier.get(self.model_id):
            sound = self.votes.term, self.votes.log_rt60
            # Converted votes are second best, so a few minutes of new sound outweigh them.
            weight = self.votes.weight * min(1, _CARRIED_S / max(min(self.votes.seconds, _MEMORY_S), 1))
            return replace(
                self.votes, weight=weight, term=carry.room_term.at(*sound), log_rt60=carry.log_rt60.at(*sound)
            )
        return None


class Room:
    """Pools votes, and detects a change point where recent ones stand apart from the pool for long enough."""

    def __init__(self, votes: Votes | None = None) -> None:
        self.votes = replace(votes) if votes else Votes()
        self._recent = Votes()
        self._since_differing = Votes()

    def learn(self, observation: Observation, seconds: float) -> bool:
        """Counts `seconds` of new sound. True when it shows that the microphone is in another place."""
        self._recent.add(observation, seconds, _RECENT_S)
        settled = self.votes.seconds >= _SETTLED_S
        if not (settled and self._recent.differs_from(self.votes.term, self.votes.log_rt60)):
            self.votes.add(observation, seconds, _MEMORY_S)
            self._since_differing = Votes()
            return False
        self._since_differing.add(observation, seconds)
        if self._since_differing.seconds < _MOVED_S:
            return False
        moved = self._since_differing.differs_from(self.votes.term, self.votes.log_rt60)
        if moved:
            self.votes = self._since_differing
        self._recent, self._since_differing = replace(self.votes), Votes()
        self._recent.weight *= min(1, _RECENT_S / min(self.votes.seconds, _MEMORY_S))
        return moved

    def term(self, observation: Observation) -> RoomTerm:
        """The learnt term, or this frame's own vote while nothing has been learnt."""
        if not self.votes.weight:
            return RoomTerm(observation.room_term, observation.room_spread**2 + observation.bias_spread**2)
        return RoomTerm(self.votes.term, 1 / self.votes.weight + self.votes.bias_variance)

    def sounds_unlike(self, term: float, log_rt60: float) -> bool:
        """Whether enough has been heard to say that this is some other room than the one described."""
        return self.votes.seconds >= _SETTLED_S and self.votes.differs_from(term, log_rt60)
