"""Calibration of a running daemon, under /api/channels/N/calibration.

Every handler is async so that it runs on the loop that owns the channel, and needs no lock.
"""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from ssde_live.core.messages import CalibrationStatus
from ssde_live.distances import FARTHEST_M, NEAREST_M
from ssde_live.limits import MAX_TAKE_S, MIN_TAKE_S, TAKE_S
from ssde_live.serve.service import Calibrating, Service


class TakeRequest(BaseModel, extra="forbid", strict=True):
    distance_m: float = Field(ge=NEAREST_M, le=FARTHEST_M)
    duration_s: float = Field(TAKE_S, ge=MIN_TAKE_S, le=MAX_TAKE_S)


def calibration_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/channels/{channel}/calibration")

    def calibrator(channel: int) -> Calibrating:
        if found := service.calibrator(channel):
            return found
        raise HTTPException(404, f"The daemon does not listen to channel {channel}.")

    @routes.get("")
    async def get_calibration(channel: int) -> CalibrationStatus:
        """The calibration in use, and the progress of each take."""
        return calibrator(channel).status()

    @routes.post("/takes", status_code=202)
    async def start_take(channel: int, take: TakeRequest) -> CalibrationStatus:
        """Listen to a talker at a measured distance. It replaces an earlier take at that distance."""
        return calibrator(channel).start_take(take.distance_m, take.duration_s)

    @routes.delete("/takes")
    async def cancel_takes(channel: int) -> CalibrationStatus:
        """Forget all takes. The calibration in use stays."""
        return calibrator(channel).cancel()

    @routes.post("")
    async def finish_calibration(channel: int) -> CalibrationStatus:
        """Fit the takes, store the result and use it from now on."""
        return calibrator(channel).finish()

    @routes.delete("")
    async def retire_calibration(channel: int) -> CalibrationStatus:
        """Stop using the calibration. Its file is kept under another name."""
        return calibrator(channel).retire()

    return routes
