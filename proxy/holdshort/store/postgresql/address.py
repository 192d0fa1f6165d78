"""Parses a store's URL, and prints it without its password."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict

from holdshort.store.interface import StoreError

# The URL overrides these.
_DEFAULTS = {
    "fallback_application_name": "holdshort",
    "connect_timeout": 3,
    "target_session_attrs": "read-write",
    "keepalives_idle": 5,
    "keepalives_interval": 1,
    "tcp_user_timeout": 8000,
}
_ONE_AT_SIGN = re.compile(r"postgres(ql)?://([^@/?]*@)?[^@]*")
_MALFORMED = (
    "The store's URL is malformed. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, and "
    "percent-encode any @, /, ? or % in the password."
)


@dataclass(frozen=True, slots=True)
class StoreAddress:
    parameters: Mapping[str, Any] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        # libpq would take the rest of such a password for the host, and quote it in its errors.
        if not _ONE_AT_SIGN.fullmatch(url):
            raise StoreError(_MALFORMED)
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            raise StoreError(_MALFORMED) from None
        if not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
            raise StoreError(_MALFORMED)
        return cls({**_DEFAULTS, **given, "client_encoding": "UTF8"})

    def __str__(self) -> str:
        user, host, port, name = (
            self.parameters.get(key, "") for key in ("user", "host", "port", "dbname")
        )
        return f"postgresql://{user}{user and '@'}{host}{port and ':'}{port}/{name}"


def cause(error: psycopg.Error) -> str:
    """One line, without the details, which may quote a row."""
    said = error.diag.message_primary or str(error).strip().partition("\n")[0]
    return " ".join(said.split()).rstrip(".") or type(error).__name__
