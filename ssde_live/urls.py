"""Addresses that hold a password: of a camera, or of a broker."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

# The password runs to the last @, because people paste it without escaping its own @, # or /.
_URL = re.compile(
    r"(?P<scheme>[a-z]+)://(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[\da-f:.]+\])"
    r"(?::(?P<port>\d{1,5}))?(?P<path>[/?][^\s@]*)?",
    re.IGNORECASE,
)
# Some cameras take the password in the path.
_PASSWORD_FIELD = re.compile(r"((?:pass(?:wor|w)?d?|pwd|token|auth)=).*", re.IGNORECASE)


class Url(NamedTuple):
    scheme: str
    user: str | None
    password: str | None
    host: str
    port: int | None
    path: str

    def __repr__(self) -> str:
        return self.public

    @property
    def public(self) -> str:
        """Safe to log and publish."""
        return self._joined("", _PASSWORD_FIELD.sub(r"\1***", self.path))

    @property
    def secret(self) -> str:
        login = f"{quote(self.user, '')}:{quote(self.password or '', '')}@" if self.user else ""
        return self._joined(login, self.path)

    def _joined(self, login: str, path: str) -> str:
        return f"{self.scheme}://{login}{self.host}{f':{self.port}' if self.port else ''}{path}"


def parse_url(text: str) -> Url | None:
    found = _URL.fullmatch(text.strip())
    if not found or int(found["port"] or 0) > 65535:
        return None
    user, password = (found[name] and unquote(found[name]) for name in ("user", "password"))
    port = int(found["port"]) if found["port"] else None
    return Url(found["scheme"].lower(), user, password, found["host"], port, found["path"] or "")
