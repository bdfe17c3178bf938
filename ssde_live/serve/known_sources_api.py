"""Known sources of a running daemon, under /api/known-sources. Every route answers with the whole state.

Every handler is async so that it runs on the loop that owns the listeners, and needs no lock.
"""

from typing import Literal, Protocol

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from ssde_live.core.recognition.known_source import Name
from ssde_live.limits import LEARNING_S, MAX_LEARNING_S, MIN_LEARNING_S


class KnownSourceInfo(BaseModel):
    name: str
    source: str | None
    channels: list[int]
    position_m: tuple[float, float, float] | None
    removable: bool = Field(description="False for one that the `known_sources` setting names.")


class LearningInfo(BaseModel):
    name: str
    source: str
    state: Literal["listening", "done", "failed"]
    heard_s: float
    needed_s: float
    detail: str | None = None


class SuggestionInfo(BaseModel):
    id: int
    source: str
    kind: str
    distance_m: float
    position_m: tuple[float, float, float] | None
    heard_s: float
    silent_s: float = Field(description="Since it was last heard, to within a few seconds.")


class KnownSourcesStatus(BaseModel):
    known: list[KnownSourceInfo]
    learning: LearningInfo | None
    suggestions: list[SuggestionInfo]


class Naming(BaseModel, extra="forbid", strict=True):
    name: Name


class LearningRequest(Naming):
    source: str | None = Field(None, description="The name under [sources]. Default: the first.")
    duration_s: float = Field(LEARNING_S, ge=MIN_LEARNING_S, le=MAX_LEARNING_S)


class Knowing(Protocol):
    """A method returns False where there is no such source, name or suggestion."""

    def status(self) -> KnownSourcesStatus: ...
    def learn(self, name: str, source: str | None, duration_s: float) -> bool: ...
    def cancel(self) -> None: ...
    def remove(self, name: str) -> bool: ...
    def accept(self, suggestion_id: int, name: str) -> bool: ...
    def dismiss(self, suggestion_id: int) -> bool: ...


def known_source_routes(known: Knowing) -> APIRouter:
    routes = APIRouter(prefix="/api/known-sources")

    def answer(was_found: bool, missing: str) -> KnownSourcesStatus:
        if not was_found:
            raise HTTPException(404, f"The daemon has no such {missing}.")
        return known.status()

    @routes.get("")
    async def get_known_sources() -> KnownSourcesStatus:
        """The known sources, the progress of learning, and the fixed spots that keep being heard."""
        return known.status()

    @routes.delete("")
    async def remove_known_source(name: str) -> KnownSourcesStatus:
        """Forget a known source."""
        return answer(known.remove(name), "known source")

    @routes.post("/learning", status_code=202)
    async def start_learning(request: LearningRequest) -> KnownSourcesStatus:
        """Learn whatever is playing now. It replaces a known source of the same name."""
        return answer(known.learn(request.name, request.source, request.duration_s), "source")

    @routes.delete("/learning")
    async def cancel_learning() -> KnownSourcesStatus:
        """Stop learning, or clear the last result."""
        known.cancel()
        return known.status()

    @routes.post("/suggestions/{suggestion_id}")
    async def accept_suggestion(suggestion_id: int, naming: Naming) -> KnownSourcesStatus:
        """Make a known source of a suggestion."""
        return answer(known.accept(suggestion_id, naming.name), "suggestion")

    @routes.delete("/suggestions/{suggestion_id}")
    async def dismiss_suggestion(suggestion_id: int) -> KnownSourcesStatus:
        """Stop offering this spot, until the daemon restarts."""
        return answer(known.dismiss(suggestion_id), "suggestion")

    return routes
