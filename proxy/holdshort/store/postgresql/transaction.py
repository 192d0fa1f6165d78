"""The SQL and the values that Work uses, as PostgreSQL takes them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

from psycopg import Cursor

from holdshort.store.interface import Row
from holdshort.store.postgresql.link import BoundedConnection
from holdshort.store.queued import Statements

_PARAMETER = re.compile(r"""'[^']*'|"[^"]*"|--.*|::|:([A-Za-z_]\w*)""")
# PostgreSQL's text cannot hold NUL. It is kept as a noncharacter and a digit, as is that character.
_ESCAPE = "\uffff"
_ESCAPED_NUL, _ESCAPED_ESCAPE = f"{_ESCAPE}0", f"{_ESCAPE}1"


@dataclass(slots=True)
class PostgresTransaction(Statements):
    connection: BoundedConnection
    now: float
    hooks: Sequence[Any] = ()
    connected_for: float | None = None
    has_changed: bool = False

    def execute(self, sql: str, /, **values: object) -> int:
        return self._run(sql, values).rowcount

    def rows(self, sql: str, /, **values: object) -> list[Row]:
        cursor = self._run(sql, values)
        found, result = cursor.fetchall(), cursor.pgresult
        if not found or result is None:
            return []
        names = [(result.fname(place) or b"").decode() for place in range(result.nfields)]
        return [dict(zip(names, map(_loaded, row), strict=True)) for row in found]

    def _run(self, sql: str, values: Mapping[str, object]) -> Cursor[tuple[Any, ...]]:
        nulls = frozenset(name for name, value in values.items() if value is None)
        numbered, names = _numbered(sql, nulls)
        parameters = [dumped(values[name]) for name in names]
        cursor = self.connection.execute(numbered, parameters, binary=True)
        if not self.has_changed and cursor.rowcount > 0:
            self.has_changed = not (cursor.statusmessage or "").startswith("SELECT")
        return cursor


@lru_cache(maxsize=1024)
def _numbered(sql: str, nulls: frozenset[str]) -> tuple[bytes, tuple[str, ...]]:
    """`:name` as `$1`. A null is written out, since `$1 IS NULL` has no type to infer."""
    places: dict[str, int] = {}

    def mark(found: re.Match[str]) -> str:
        if (name := found[1]) is None:
            return found[0]
        return "NULL" if name in nulls else f"${places.setdefault(name, len(places) + 1)}"

    return _PARAMETER.sub(mark, sql).encode(), tuple(places)


def dumped(value: object) -> object:
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str):
        return str(value).replace(_ESCAPE, _ESCAPED_ESCAPE).replace("\0", _ESCAPED_NUL)
    return value


def _loaded(value: object) -> object:
    if isinstance(value, str) and _ESCAPE in value:
        return value.replace(_ESCAPED_NUL, "\0").replace(_ESCAPED_ESCAPE, _ESCAPE)
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    return value
