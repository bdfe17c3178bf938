"""Addresses of cameras, brokers and notification services. All of one but its host and port is secret."""

import hashlib
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

CAMERA_SCHEMES = ("rtsp", "rtsps")
# With any other scheme, even the host may be a key, as in tgram://TOKEN/CHAT.
_SCHEMES_WITH_HOST = (*CAMERA_SCHEMES, "rtmp", "rtmps", "mqtt", "mqtts", "http", "https")

# The password runs to the last @, because people paste it without escaping its own @, # or /.
_URL = re.compile(
    r"(?P<scheme>[a-z]+)://(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[\da-f:.]+\])"
    r"(?::(?P<port>\d{1,5}))?(?P<path>[/?][^\s@]*)?",
    re.IGNORECASE,
)
# One slash is enough, since pathlib makes that of two. An address ends at a space, unless the space is in
# a password. ws:// is the daemon's own address, which holds no secret.
_URL_IN_TEXT = re.compile(
    rf"\b(?!wss?:)(?P<scheme>(?:{'|'.join(_SCHEMES_WITH_HOST)})(?=:/)|[a-z\d]+(?=://)):/+"
    r"(?P<rest>(?:[^\s:/]*:(?:(?!\s\S*\w{3}:/).)*@)?\S*?)"
    r"(?=(?:['\"]\]|[.,:;'\")])*(?:\s|$))",  # the sentence's own punctuation
    re.IGNORECASE,
)
# Version 0.1 named a camera by its path, masked from the first of these fields on.
_MASKED_FIELD = re.compile(r"((?:pass(?:wor|w)?d?|pwd|token|auth)=).*", re.IGNORECASE)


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
        """The scheme, host and port: all that may be logged or published."""
        return self._joined("", "")

    @property
    def secret(self) -> str:
        login = f"{quote(self.user, '')}:{quote(self.password or '', '')}@" if self.user else ""
        return self._joined(login, self.path)

    @property
    def lasting_name(self) -> str:
        """Tells a host's streams apart without giving away their paths: `rtsp://camera stream 5c1f09ab`.

        A path that version 0.1 masked gets two digests. The first is of the masked path, so that what was
        stored under that name can be matched to this one.
        """
        if not self.path:
            return self.public
        paths = dict.fromkeys((_MASKED_FIELD.sub(r"\1***", self.path), self.path))
        return f"{self.public} stream {'-'.join(_digest(path, self.public) for path in paths)}"

    def _joined(self, login: str, path: str) -> str:
        return f"{self.scheme}://{login}{self.host}{f':{self.port}' if self.port else ''}{path}"


def parse_url(text: str) -> Url | None:
    found = _URL.fullmatch(text.strip())
    if not found or int(found["port"] or 0) > 65535:
        return None
    user, password = (found[name] and unquote(found[name]) for name in ("user", "password"))
    port = int(found["port"]) if found["port"] else None
    return Url(found["scheme"].lower(), user, password, found["host"], port, found["path"] or "")


def is_address(text: str) -> bool:
    """Whether this was meant as an address, well formed or not."""
    return "://" in text


def redacted(text: str) -> str:
    """`text`, with each address in it cut down to what may be shown."""
    return _URL_IN_TEXT.sub(_shown, text)


def upgraded_name(input_name: str) -> str:
    """An input's stored name in today's form. Version 0.1 stored a camera's path in the clear."""
    url = parse_url(input_name)
    return url.lasting_name if url and url.scheme in CAMERA_SCHEMES else input_name


def masked_name(lasting_name: str) -> str:
    """What `upgraded_name` makes of this input's name in version 0.1."""
    return re.sub(r"( stream [\da-f]{8})-[\da-f]{8}$", r"\1", lasting_name)


def is_same_input(stored_name: str, lasting_name: str) -> bool:
    """Whether a name that any version stored means the input that is open now."""
    return upgraded_name(stored_name) in (lasting_name, masked_name(lasting_name))


def _shown(found: re.Match[str]) -> str:
    url = parse_url(f"{found['scheme']}://{found['rest']}")
    if url and url.scheme in _SCHEMES_WITH_HOST:
        return f"{url.public}/" if url.path == "/" else url.public
    return f"{found['scheme']}://***" if found["rest"] else found[0]


@lru_cache(maxsize=64)
def _digest(path: str, salt: str) -> str:
    """scrypt at the cost that RFC 7914's author gives for logins: a path may hold a guessable password."""
    secret = path.encode(errors="surrogateescape")
    return hashlib.scrypt(secret, salt=salt.encode(), n=2**14, r=8, p=1, dklen=4).hex()
