"""The pause switch, at /api/pause."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from ssde_live.core.messages import PauseStatus
from ssde_live.serve.service import Service

MAX_PAUSE_S = 366 * 86_400


class PauseRequest(BaseModel, extra="forbid", strict=True):
    duration_s: float | None = Field(None, gt=0, le=MAX_PAUSE_S)


def pause_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/pause")

    @routes.get("")
    async def get_pause() -> PauseStatus:
        return service.pause_status()

    @routes.post("")
    async def pause(request: PauseRequest | None = None) -> PauseStatus:
        """Publish no predictions or events, for `duration_s` or until resumed."""
        return service.set_paused(True, request.duration_s if request else None)

    @routes.delete("")
    async def resume() -> PauseStatus:
        return service.set_paused(False)

    return routes
