"""Who may connect. Browsers let any page reach localhost, so loopback alone protects nothing."""

import hmac
import ipaddress
import logging
import socket
from collections.abc import Container
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_REQUEST_BYTES = 16_384
_LOGGED_REFUSALS = 20  # each once: any web page can cause new ones
_SHOWN_CHARACTERS = 100

Refusal = tuple[int, str]  # HTTP status, reason

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Access:
    token: str | None = None
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()

    def accepts_token(self, offered: str) -> bool:
        return self.token is None or hmac.compare_digest(
            offered.encode(errors="replace"), self.token.encode()
        )

    def refusal(
        self, headers: Headers, *, is_websocket: bool, is_public: bool = False, needs_websocket: bool = False
    ) -> Refusal | None:
        host = headers.get("host", "").lower()
        if not self._is_our_host(host):
            return (
                403,
                f"This Host is not allowed: {host[:_SHOWN_CHARACTERS]}. Add the name to allowed_hosts.",
            )
        # The dashboard's files hold nothing of the room, and only once loaded can it say what is wrong.
        if not is_public and (refusal := self.origin_refusal(headers)):
            return refusal
        if needs_websocket and not is_websocket:
            return 426, (
                "This address needs a WebSocket. Behind a proxy, use HTTP/1.1 and pass on the headers "
                "Upgrade and Connection."
            )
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

    def origin_refusal(self, headers: Headers) -> Refusal | None:
        host, origin = (headers.get(name, "").lower() for name in ("host", "origin"))
        if origin in ("", f"http://{host}", f"https://{host}", *self.allowed_origins):
            return None
        return 403, (
            f"This Origin is not allowed: {origin[:_SHOWN_CHARACTERS]}. Behind a proxy, pass Host on with "
            "its port (in nginx: proxy_set_header Host $http_host). Or add it to allowed_origins."
        )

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
    _logged: set[Refusal] = field(default_factory=set)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        refusal = self.access.refusal(
            headers,
            is_websocket=scope["type"] == "websocket",
            is_public=scope["path"] in self.public_paths,
            needs_websocket=scope["path"] == "/ws",
        )
        # A browser hides these from the page, so the log may be the only place that tells.
        if (cause := refusal or self.access.origin_refusal(headers)) and cause[0] in (403, 426):
            self._log_once(cause)
        await (refuse(*refusal) if refusal else self.app)(scope, receive, send)

    def _log_once(self, refusal: Refusal) -> None:
        if refusal not in self._logged and len(self._logged) < _LOGGED_REFUSALS:
            self._logged.add(refusal)
            log.warning("%s", refusal[1])


def refuse(status: int, reason: str) -> JSONResponse:
    headers = {"Connection": "close"} | ({"WWW-Authenticate": "Bearer"} if status == 401 else {})
    return JSONResponse({"detail": reason}, status, headers)
