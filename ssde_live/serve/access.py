"""Who may connect. Browsers let any page reach localhost, so loopback alone protects nothing."""

import hmac
import ipaddress
import socket
from collections.abc import Container
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_REQUEST_BYTES = 16_384

Refusal = tuple[int, str]  # HTTP status, reason


@dataclass(frozen=True, repr=False)
class Access:
    token: str | None = None
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()

    def accepts_token(self, offered: str) -> bool:
        return self.token is None or hmac.compare_digest(
            offered.encode(errors="replace"), self.token.encode()
        )

    def refusal(self, headers: Headers, *, is_websocket: bool, is_public: bool = False) -> Refusal | None:
        host = headers.get("host", "").lower()
        if not self._is_our_host(host):
            return 403, "This Host is not allowed. Add the name to allowed_hosts."
        origin = headers.get("origin", "").lower()
        if origin and origin not in (f"http://{host}", f"https://{host}", *self.allowed_origins):
            return 403, "This Origin is not allowed. Add it to allowed_origins."
        # A browser cannot put a header on a WebSocket; it sends the token as its first message.
        if not is_public and ("authorization" in headers or not is_websocket):
            scheme, _, offered = headers.get("authorization", "").partition(" ")
            if not self.accepts_token(offered.strip() if scheme.lower() == "bearer" else ""):
                return 401, "A valid token is required. Send the header Authorization: Bearer TOKEN."
        if "transfer-encoding" in headers:
            return 411, "A request with a body needs a Content-Length."
        length = headers.get("content-length", "0")
        if not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
            return 413, f"The request is over the limit of {MAX_REQUEST_BYTES} bytes."
        return None

    def _is_our_host(self, host: str) -> bool:
        """A foreign name that resolves to this machine (DNS rebinding) would pass the Origin check."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            own = socket.gethostname().lower()
            if name not in ("localhost", own, f"{own}.local", *self.allowed_hosts):
                ipaddress.ip_address(name)  # an address cannot be rebound
        except ValueError:
            return False
        return True


@dataclass
class Guard:
    """ASGI middleware that holds every request, WebSockets too, to an Access."""

    app: ASGIApp
    access: Access
    public_paths: Container[str]  # these need no token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self.access.refusal(
            Headers(scope=scope),
            is_websocket=scope["type"] == "websocket",
            is_public=scope["path"] in self.public_paths,
        )
        await (refuse(*refusal) if refusal else self.app)(scope, receive, send)


def refuse(status: int, reason: str) -> JSONResponse:
    headers = {"Connection": "close"} | ({"WWW-Authenticate": "Bearer"} if status == 401 else {})
    return JSONResponse({"detail": reason}, status, headers)
