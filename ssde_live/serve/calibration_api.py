"""Calibration of a running daemon, under /api/channels/N/calibration.

Every handler is async so that it runs on the loop that owns the channel, and needs no lock.
"""

from collections.abc import Callable
from typing import Annotated, Literal, Protocol

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, Field

from ssde_live.core.distance.calibration_line import Verdict
from ssde_live.core.messages import Label, Metres, Share
from ssde_live.core.takes import WalkStep
from ssde_live.distances import FARTHEST_M, NEAREST_M
from ssde_live.limits import MAX_TAKE_S, MIN_TAKE_S, TAKE_S

RecorderState = Literal["recording", "done", "refused"]


class CalibrationInfo(BaseModel, from_attributes=True):
    distances_m: tuple[Label, ...]
    expected_error: Share
    expected_frame_accuracy: Share
    verdict: Verdict
    """Whether this placement tells near from far. The two figures are a forecast only when it is `good`."""
    advice: str


class TakeInfo(BaseModel):
    distance_m: Label
    state: RecorderState
    progress: Share
    reason: str | None
    has_earlier: bool = False
    """An earlier take at this distance counts until this one is done."""


class WalkInfo(BaseModel):
    state: RecorderState
    progress: Share
    step: WalkStep
    verdict: Verdict | None = None
    near_m: Metres | None = None
    far_m: Metres | None = None
    reason: str | None
    """The outcome in words, or why the walk was refused."""


class CalibrationStatus(BaseModel):
    in_use: CalibrationInfo | None
    takes: list[TakeInfo]
    walk: WalkInfo | None = None
    note: str | None = None


class Calibrating(Protocol):
    """One channel's calibration. Each step raises CalibrationError with the reason, if it cannot be taken."""

    def status(self) -> CalibrationStatus: ...
    def start_take(self, distance_m: float, duration_s: float) -> CalibrationStatus: ...
    def stop_take(self, distance_m: float) -> CalibrationStatus: ...
    def start_walk(self) -> CalibrationStatus: ...
    def stop_walk(self) -> CalibrationStatus: ...
    def cancel(self) -> CalibrationStatus: ...
    def finish(self) -> CalibrationStatus: ...
    def retire(self) -> CalibrationStatus: ...


class TakeRequest(BaseModel, extra="forbid", strict=True):
    distance_m: float = Field(ge=NEAREST_M, le=FARTHEST_M)
    duration_s: float = Field(TAKE_S, ge=MIN_TAKE_S, le=MAX_TAKE_S)


def calibration_routes(find: Callable[[str | None, int], Calibrating | None]) -> APIRouter:
    routes = APIRouter(prefix="/api/channels/{channel}/calibration")

    async def chosen(channel: int, source: str | None = None) -> Calibrating:
        if found := find(source, channel):
            return found
        raise HTTPException(404, f"The daemon does not listen to channel {channel} of that source.")

    Calibrator = Annotated[Calibrating, Depends(chosen)]

    @routes.get("")
    async def get_calibration(calibrator: Calibrator) -> CalibrationStatus:
        """The calibration in use, and the progress of each take."""
        return calibrator.status()

    @routes.post("/takes", status_code=202)
    async def start_take(calibrator: Calibrator, take: TakeRequest) -> CalibrationStatus:
        """Listen to a talker at a measured distance. Once done, it replaces an earlier take there."""
        return calibrator.start_take(take.distance_m, take.duration_s)

    @routes.delete("/takes")
    async def cancel_takes(calibrator: Calibrator) -> CalibrationStatus:
        """Forget all takes. The calibration in use stays."""
        return calibrator.cancel()

    @routes.delete("/takes/{distance_m}")
    async def stop_take(calibrator: Calibrator, distance_m: float) -> CalibrationStatus:
        """Stop or forget one take. If it was a repeat that is not done, the earlier take comes back."""
        return calibrator.stop_take(distance_m)

    @routes.post("/walk", status_code=202)
    async def start_walk(calibrator: Calibrator) -> CalibrationStatus:
        """Test the calibration in use on someone who talks near by, walks away and talks there."""
        return calibrator.start_walk()

    @routes.delete("/walk")
    async def stop_walk(calibrator: Calibrator) -> CalibrationStatus:
        """Stop the walk test, or forget its report. A verdict that it gave stays with the calibration."""
        return calibrator.stop_walk()

    @routes.post("")
    async def finish_calibration(calibrator: Calibrator) -> CalibrationStatus:
        """Fit the takes, store the result and use it from now on."""
        return calibrator.finish()

    @routes.delete("")
    async def retire_calibration(calibrator: Calibrator) -> CalibrationStatus:
        """Stop using the calibration. Its file is kept under another name."""
        return calibrator.retire()

    return routes
