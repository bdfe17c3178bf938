"""The dashboard's files. They hold nothing of the room, so they alone need no token."""

from pathlib import Path

from fastapi import APIRouter, Request, Response

_WEB = Path(__file__).with_name("web")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
FILES = {
    "/" if file.name == "index.html" else f"/web/{file.relative_to(_WEB)}": file
    for file in _WEB.rglob("*")
    if file.suffix in _TYPES
}


def dashboard_routes(allowed_origins: tuple[str, ...]) -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    ancestors = " ".join(("'self'", *allowed_origins))
    headers = {
        "Content-Security-Policy": f"default-src 'self'; base-uri 'none'; frame-ancestors {ancestors}",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-cache",
    }

    async def get_file(request: Request) -> Response:
        file = FILES[request.scope["path"]]
        return Response(file.read_bytes(), headers=headers, media_type=_TYPES[file.suffix])

    for path in FILES:
        routes.add_api_route(path, get_file)
    return routes
