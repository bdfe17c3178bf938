"""The test button of an alert rule."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from ssde_live.errors import NotificationError
from ssde_live.serve.service import Service


class AlertTest(BaseModel, extra="forbid"):
    alert: str


class AlertTestResult(BaseModel):
    alert: str
    sent: int


def alert_routes(service: Service) -> APIRouter:
    routes = APIRouter()

    @routes.post("/api/alerts/test")
    async def send_test(test: AlertTest) -> AlertTestResult:
        """Sends a test notification to each of a rule's addresses. 502 says which of them failed."""
        if test.alert not in (rule.name for rule in service.hello().alerts):
            raise HTTPException(404, "There is no alert of that name. The hello message lists them.")
        try:
            return AlertTestResult(alert=test.alert, sent=await service.send_test(test.alert))
        except NotificationError as error:
            raise HTTPException(502, str(error)) from None

    return routes
