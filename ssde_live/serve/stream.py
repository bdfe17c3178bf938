"""The WebSocket at /ws."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Literal

from pydantic import BaseModel, ValidationError
from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect

from ssde_live.core.messages import Event, encode
from ssde_live.errors import StorageError
from ssde_live.history.store import EventStore
from ssde_live.serve.access import Access, refuse
from ssde_live.serve.hub import Subscription
from ssde_live.serve.service import Service

AUTH_DEADLINE_S = 2.0
SEND_DEADLINE_S = 10.0
_REPLAY_PAGE = 200

# Starlette raises RuntimeError for a send after the connection has closed.
_GONE = (WebSocketDisconnect, RuntimeError)


class _Auth(BaseModel):
    type: Literal["auth"]
    token: str


class Stream:
    def __init__(self, service: Service, access: Access, max_clients: int) -> None:
        self._service = service
        self._access = access
        self._max_clients = max_clients
        self._clients = 0

    async def serve(self, websocket: WebSocket) -> None:
        if self._clients >= self._max_clients:
            reason = f"Too many clients: the limit is {self._max_clients}. Raise max_clients."
            await websocket.send_denial_response(refuse(503, reason))
            return
        after = websocket.query_params.get("after")
        if after is not None and not re.fullmatch("[0-9]{1,18}", after):
            await websocket.send_denial_response(refuse(422, "after must be the id of an event, or 0."))
            return
        self._clients += 1
        try:
            with suppress(*_GONE):
                await websocket.accept()
                if await self._is_authorised(websocket):
                    await self._follow(websocket, int(after) if after else None)
                else:
                    await websocket.close(status.WS_1008_POLICY_VIOLATION, "A valid token is required.")
        finally:
            self._clients -= 1

    async def _is_authorised(self, websocket: WebSocket) -> bool:
        if self._access.token is None or "authorization" in websocket.headers:  # the Guard checked it
            return True
        try:
            first = await asyncio.wait_for(websocket.receive(), AUTH_DEADLINE_S)
            return self._access.accepts_token(_Auth.model_validate_json(first.get("text") or "").token)
        except (TimeoutError, ValidationError):
            return False

    async def _follow(self, websocket: WebSocket, after_id: int | None) -> None:
        with self._service.hub.subscribe() as subscription:
            texts = self._texts(
                self._service.open_event(), self._service.first_unended_id(), after_id, subscription
            )
            tasks = (
                asyncio.create_task(self._forward(texts, subscription, websocket)),
                asyncio.create_task(_until_closed(websocket)),
            )
            try:
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in tasks:
                    task.cancel()

    async def _texts(
        self, open_event: Event | None, live_from_id: int, after_id: int | None, subscription: Subscription
    ) -> AsyncIterator[str]:
        """How things stood when the subscription began, then all that has been published since."""
        yield encode(self._service.hello())
        for channel_status in self._service.health().channels:
            yield encode(channel_status)
        while after_id is not None:
            rows = await self._service.history.use(
                partial(EventStore.following, event_id=after_id, limit=_REPLAY_PAGE)
            )
            for row in rows:
                if row.id < live_from_id:  # later ones come by the subscription
                    yield row.message
            after_id = rows[-1].id if len(rows) == _REPLAY_PAGE else None
        if open_event:
            yield encode(open_event)
        while (text := await subscription.get()) is not None:
            yield text

    async def _forward(
        self, texts: AsyncIterator[str], subscription: Subscription, websocket: WebSocket
    ) -> None:
        with suppress(*_GONE):
            try:
                async for text in texts:
                    async with asyncio.timeout(SEND_DEADLINE_S):
                        await websocket.send_text(text)
                async with asyncio.timeout(SEND_DEADLINE_S):
                    await websocket.close(status.WS_1013_TRY_AGAIN_LATER, "Too far behind.")
            except TimeoutError:
                self._service.hub.drop(subscription)
            except StorageError:
                await websocket.close(
                    status.WS_1011_INTERNAL_ERROR, "The history cannot be read. See /healthz."
                )


async def _until_closed(websocket: WebSocket) -> None:
    while (await websocket.receive())["type"] != "websocket.disconnect":
        pass
