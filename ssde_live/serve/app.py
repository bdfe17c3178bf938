"""The routes, behind the guard."""

import asyncio
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer

from ssde_live.core.messages import Health, message_schema
from ssde_live.core.position.coverage import Coverage, coverage
from ssde_live.errors import SsdeError, StorageError
from ssde_live.serve.access import Access, Guard
from ssde_live.serve.alerts_api import alert_routes
from ssde_live.serve.calibration_api import calibration_routes
from ssde_live.serve.dashboard import FILES, dashboard_routes
from ssde_live.serve.events_api import event_routes
from ssde_live.serve.known_sources_api import known_source_routes
from ssde_live.serve.metrics import Metrics
from ssde_live.serve.pause_api import pause_routes
from ssde_live.serve.queries import refuse_unknown_keys
from ssde_live.serve.service import Service
from ssde_live.serve.stream import Stream
from ssde_live.states import State


def create_app(service: Service, access: Access, max_clients: int) -> FastAPI:
    app = FastAPI(
        title="ssde-live",
        version=version("ssde-live"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's pages load scripts from the internet
        redoc_url=None,
    )
    app.add_middleware(Guard, access=access, public_paths=FILES)
    if access.allowed_origins:
        # Outside the guard, because a preflight request carries no token.
        app.add_middleware(
            CORSMiddleware, allow_origins=access.allowed_origins, allow_methods=["*"], allow_headers=["*"]
        )
    app.add_api_websocket_route("/ws", Stream(service, access, max_clients).serve)
    app.include_router(dashboard_routes(access.allowed_origins))
    # The first dependency only tells OpenAPI of the token; the guard checks it.
    api = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(refuse_unknown_keys)])
    for routes in (
        event_routes(service.history),
        pause_routes(service),
        alert_routes(service),
        calibration_routes(service.calibrator),
        known_source_routes(service.known_sources),
    ):
        api.include_router(routes)
    api.add_api_route(
        "/metrics", Metrics(service).serve, name="get_metrics", response_class=PlainTextResponse
    )

    @api.get("/api/messages.schema.json")
    async def get_message_schema() -> dict[str, Any]:
        """The JSON Schema of every message on /ws."""
        return message_schema()

    @api.get("/api/coverage")
    async def get_coverage(source: str | None = None) -> Coverage:
        """Where a source's microphones can place a sound."""
        hello = service.hello()
        for layout in hello.layouts:
            if layout.source == (source or hello.sources[0].name) and len(layout.positions_m) > 1:
                return await asyncio.to_thread(coverage, layout.positions_m, layout.room_m)
        raise HTTPException(404, "That source places no sounds. Give two or more of its inputs a position_m.")

    @api.get("/healthz", responses={503: {"model": Health}})
    async def get_health(response: Response) -> Health:
        """200 while every channel is listening, else 503."""
        health = service.health()
        if health.state is not State.LISTENING:
            response.status_code = 503
        return health

    app.include_router(api)

    @app.exception_handler(SsdeError)
    async def explain_refusal(_: Request, error: SsdeError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 507 if isinstance(error, StorageError) else 409)

    @app.exception_handler(RequestValidationError)
    async def explain_bad_request(_: Request, error: RequestValidationError) -> JSONResponse:
        # One sentence, like every other error. FastAPI's own reply echoes the input, and fails on NaN.
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
        return JSONResponse({"detail": " ".join(problems)}, 422)

    return app
