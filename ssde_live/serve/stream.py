"""The WebSocket at /ws."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from pydantic import BaseModel, ValidationError
from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect

from ssde_live.core.messages import Event, Message, encode
from ssde_live.errors import StorageError
from ssde_live.serve.access import Access, refuse
from ssde_live.serve.queries import problem_with_keys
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
            if "origin" in websocket.headers:  # a web page is told nothing of a refused handshake
                with suppress(*_GONE):
                    await websocket.accept()
                    await websocket.close(status.WS_1013_TRY_AGAIN_LATER, reason)
            else:
                await websocket.send_denial_response(refuse(503, reason))
            return
        if problem := problem_with_keys(websocket.query_params, {"after"}):
            await websocket.send_denial_response(refuse(422, problem))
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
        tasks = (
            asyncio.create_task(self._forward(websocket, after_id)),
            asyncio.create_task(_until_closed(websocket)),
        )
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()

    async def _forward(self, websocket: WebSocket, after_id: int | None) -> None:
        """How things stood when the subscription began, then all that has been published since."""
        with suppress(*_GONE), self._service.hub.subscribe() as subscription:
            try:
                await self._catch_up(websocket, after_id)
                while (text := await subscription.get()) is not None:
                    await _send(websocket, text)
                async with asyncio.timeout(SEND_DEADLINE_S):
                    await websocket.close(status.WS_1013_TRY_AGAIN_LATER, "Too far behind.")
            except TimeoutError:
                self._service.hub.drop(subscription)
            except StorageError:
                await websocket.close(
                    status.WS_1011_INTERNAL_ERROR, "The history cannot be read. See /healthz."
                )

    async def _catch_up(self, websocket: WebSocket, after_id: int | None) -> None:
        service = self._service
        # Nothing is awaited before these are taken, so they are of the moment when the subscription began.
        open_events = service.open_events()
        with self._live_ids() as live_ids:
            await _send(websocket, encode(service.hello()))
            for channel_status in service.health().channels:
                await _send(websocket, encode(channel_status))
            while after_id is not None:
                rows = await service.history.ended_after(after_id, _REPLAY_PAGE)
                for row in rows:
                    if row.id not in live_ids:
                        await _send(websocket, row.message)
                after_id = rows[-1].id if rows else None
        for event in open_events:
            await _send(websocket, encode(event))

    @contextmanager
    def _live_ids(self) -> Iterator[set[int]]:
        """The events whose end comes by the subscription, kept up to date. The history may hold them too."""
        ids = set(self._service.unannounced_ids())

        def note(message: Message) -> None:
            if isinstance(message, Event):
                ids.add(message.id)

        self._service.hub.listeners.append(note)
        try:
            yield ids
        finally:
            self._service.hub.listeners.remove(note)


async def _send(websocket: WebSocket, text: str) -> None:
    async with asyncio.timeout(SEND_DEADLINE_S):
        await websocket.send_text(text)


async def _until_closed(websocket: WebSocket) -> None:
    while (await websocket.receive())["type"] != "websocket.disconnect":
        pass
