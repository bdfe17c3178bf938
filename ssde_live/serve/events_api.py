"""The history, under /api/events."""

import csv
import io
import json
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from ssde_live.core.messages import Event, EventPage
from ssde_live.history.history import History
from ssde_live.history.store import Row, Selection, epoch_ms

MAX_PAGE = 500
_CSV_PAGE = 200  # small enough to leave the loop to the audio
_COLUMNS = [name for name in Event.model_fields if name not in ("type", "phase", "time", "current_zones")]

_Moment = Annotated[datetime | None, Query(description="ISO 8601; UTC unless it says otherwise.")]


async def _selection(since: _Moment = None, until: _Moment = None, zone: str | None = None) -> Selection:
    since_ms, until_ms = (
        epoch_ms(each.replace(tzinfo=each.tzinfo or UTC)) if each else None for each in (since, until)
    )
    return Selection(since_ms, until_ms, zone or None)


_Selected = Annotated[Selection, Depends(_selection)]


def event_routes(history: History) -> APIRouter:
    routes = APIRouter(prefix="/api")

    async def newest(selection: Selection, limit: int, before: tuple[int, int] | None) -> list[Row]:
        return await history.use(lambda store: store.newest(selection, limit, before))

    @routes.get("/events", response_model=EventPage)
    async def get_events(
        selection: _Selected,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
        cursor: Annotated[
            str | None,
            Query(pattern=r"^-?[0-9]{1,18}_[0-9]{1,18}$", description="`next`, from the last page."),
        ] = None,
    ) -> Response:
        """Ended events that started from `since` and before `until`, newest first."""
        started_ms, _, event_id = (cursor or "").partition("_")
        rows = await newest(selection, limit + 1, (int(started_ms), int(event_id)) if cursor else None)
        following = f"{rows[-2].started_ms}_{rows[-2].id}" if len(rows) > limit else None
        # The rows are JSON already, and parsing them again would take longer than finding them.
        events = ",".join(row.message for row in rows[:limit])
        return Response(
            f'{{"events":[{events}],"next":{json.dumps(following)}}}', media_type="application/json"
        )

    @routes.get(
        "/events.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}}
    )
    async def export_events(selection: _Selected) -> StreamingResponse:
        """The same events, all at once, for a spreadsheet."""

        async def pages(rows: list[Row]) -> AsyncIterator[str]:
            yield "\ufeff" + _csv([_COLUMNS])  # the mark makes Excel read UTF-8
            while rows:
                events = (json.loads(row.message) for row in rows)
                yield _csv([[_cell(event.get(column)) for column in _COLUMNS] for event in events])
                rows = await newest(selection, _CSV_PAGE, rows[-1][:2])

        return StreamingResponse(
            pages(await newest(selection, _CSV_PAGE, None)),  # read now, while a fault can still be told
            media_type="text/csv",
            headers={"Content-Disposition": 'attachment; filename="events.csv"'},
        )

    return routes


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    # A spreadsheet would run a name such as "=1+1".
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value


def _csv(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
