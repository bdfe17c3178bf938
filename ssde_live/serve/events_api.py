"""The history, under /api/events and /api/alerts."""

import dataclasses
import json
import re
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from ssde_live.core.messages import Alert, Event
from ssde_live.history import spreadsheet
from ssde_live.history.history import History
from ssde_live.history.store import Row, Selection, epoch_ms

MAX_PAGE = 500
_CSV_PAGE = 100  # small enough to leave the loop to the audio
# Python takes any character after the date, and so would read some Unix times as days of the 1800s.
_ISO_8601 = re.compile(r"\d{4}-?\d\d-?\d\d([T ]\d[\d:.,]*(Z|[+-][\d:]+)?)?")

_Moment = Annotated[str | None, Query(description="ISO 8601; UTC unless it says otherwise.")]
_Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
_Cursor = Annotated[
    str | None, Query(pattern=r"^-?[0-9]{1,18}_[0-9]{1,18}$", description="`next`, from the last page.")
]
_Timezone = Annotated[str | None, Query(description="Such as America/New_York. Times are then local.")]
_CSV_ROUTE: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": {200: {"content": {"text/csv": {}}}},
}


class EventPage(BaseModel):
    events: list[Event]
    next: str | None
    count: int
    """Of all that match, on every page."""


class AlertPage(BaseModel):
    alerts: list[Alert]
    next: str | None
    count: int
    """Of all that match, on every page."""


async def _alert_selection(
    since: _Moment = None,
    until: _Moment = None,
    zone: str | None = None,
    kind: str | None = None,
    source: str | None = None,
    alert: Annotated[str | None, Query(description="A rule's name.")] = None,
) -> Selection:
    times_ms = (_epoch_ms("since", since), _epoch_ms("until", until))
    return Selection("alerts", *times_ms, zone or None, kind or None, source or None, alert or None)


_Alerts = Annotated[Selection, Depends(_alert_selection)]


async def _event_selection(
    shared: _Alerts,
    alerted: Annotated[bool | None, Query(description="Whether it raised any alert.")] = None,
    minor: Annotated[bool, Query(description="Include wind, clicks and known sources.")] = False,
) -> Selection:
    return dataclasses.replace(shared, table="events", alerted=alerted, minor=minor)


_Events = Annotated[Selection, Depends(_event_selection)]


def event_routes(history: History) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/events", response_model=EventPage)
    async def get_events(selection: _Events, limit: _Limit = 100, cursor: _Cursor = None) -> Response:
        """Ended events that started from `since` and before `until`, newest first."""
        return await _page(history, selection, limit, cursor)

    @routes.get("/events.csv", **_CSV_ROUTE)
    async def export_events(selection: _Events, timezone: _Timezone = None) -> StreamingResponse:
        """The same events, all at once, for a spreadsheet."""
        return await _export(history, selection, spreadsheet.EVENT_COLUMNS, _timezone(timezone))

    @routes.get("/alerts", response_model=AlertPage)
    async def get_alerts(selection: _Alerts, limit: _Limit = 100, cursor: _Cursor = None) -> Response:
        """Alerts that were raised from `since` and before `until`, newest first."""
        return await _page(history, selection, limit, cursor)

    @routes.get("/alerts.csv", **_CSV_ROUTE)
    async def export_alerts(selection: _Alerts, timezone: _Timezone = None) -> StreamingResponse:
        """The same alerts, all at once, for a spreadsheet."""
        return await _export(history, selection, spreadsheet.ALERT_COLUMNS, _timezone(timezone))

    return routes


async def _page(history: History, selection: Selection, limit: int, cursor: str | None) -> Response:
    started_ms, _, last_id = (cursor or "").partition("_")
    before = (int(started_ms), int(last_id)) if cursor else None
    rows, count = await history.read(
        lambda store: (store.newest(selection, limit + 1, before), store.count(selection))
    )
    following = f"{rows[-2].started_ms}_{rows[-2].id}" if len(rows) > limit else None
    # The rows are JSON already, and parsing them again would take longer than finding them.
    listed = ",".join(row.message for row in rows[:limit])
    return Response(
        f'{{"{selection.table}":[{listed}],"next":{json.dumps(following)},"count":{count}}}',
        media_type="application/json",
    )


async def _export(
    history: History, selection: Selection, columns: Sequence[str], timezone: ZoneInfo | None
) -> StreamingResponse:
    async def newest(before: tuple[int, int] | None) -> list[Row]:
        return await history.read(lambda store: store.newest(selection, _CSV_PAGE, before))

    async def pages(rows: list[Row]) -> AsyncIterator[str]:
        yield spreadsheet.BYTE_ORDER_MARK + spreadsheet.csv_text([columns])
        while rows:
            yield spreadsheet.csv_text(
                spreadsheet.cells(json.loads(row.message), columns, timezone) for row in rows
            )
            rows = await newest(rows[-1][:2])

    return StreamingResponse(
        pages(await newest(None)),  # read now, while a fault can still be told
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{selection.table}.csv"'},
    )


def _epoch_ms(name: str, text: str | None) -> int | None:
    if not text:
        return None
    try:
        if not _ISO_8601.fullmatch(text.upper()):
            raise ValueError
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise HTTPException(
            422,
            f"{name} is not a time. Give ISO 8601, such as 2027-01-02T22:00Z, and write + as %2B.",
        ) from None
    return epoch_ms(moment.replace(tzinfo=moment.tzinfo or UTC))


def _timezone(name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise HTTPException(
            422, "timezone is not known here. Give a name such as America/New_York."
        ) from None
