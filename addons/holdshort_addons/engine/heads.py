"""The opening of a request and of an answer, as read off the wire."""

from dataclasses import dataclass, field

from holdshort.request.http import Headers

MAX_HEAD_BYTES = 64 << 10
TUNNEL_OPENED = b"HTTP/1.1 200 Connection established\r\n\r\n"
HOP_BY_HOP = ("connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade")
TOKEN_BYTES = b"!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


@dataclass(frozen=True, slots=True)
class Destination:
    host: str
    port: int


@dataclass(frozen=True, slots=True)
class RequestHead:
    """Nothing in it has been checked yet."""

    method: str
    scheme: str
    """Empty, like `authority`, if the request line gave only a path."""
    authority: str = field(repr=False)
    target: str = field(repr=False)
    version: str
    headers: Headers = field(repr=False)
    has_body: bool
    tunnel: Destination | None
    """Where the client asked this connection to lead."""
    secure: bool
    sni: str | None


@dataclass(frozen=True, slots=True)
class AnswerHead:
    status: int
    reason: str
    headers: Headers = field(repr=False)


def values(headers: Headers, name: str) -> list[str]:
    return [value for key, value in headers if key.lower() == name]


def tokens(headers: Headers, name: str) -> list[str]:
    """The lower-case items of a comma-separated header."""
    items = [item.strip().lower() for value in values(headers, name) for item in value.split(",")]
    return [item for item in items if item]


def without(headers: Headers, *names: str) -> Headers:
    return tuple([header for header in headers if header[0].lower() not in names])


def without_prefix(headers: Headers, prefix: str) -> Headers:
    return tuple([header for header in headers if not header[0].lower().startswith(prefix)])


def declared_length(headers: Headers) -> int | None:
    """Raises ValueError unless there is at most one Content-Length, and it is a plain number."""
    match values(headers, "content-length"):
        case []:
            return None
        case [digits] if digits.isascii() and digits.isdigit():
            return int(digits)
    raise ValueError("unusable Content-Length")


def is_bodiless(method: str, status: int) -> bool:
    """Whether an answer has no body, whatever its headers say."""
    return method == "HEAD" or status in (204, 304)
