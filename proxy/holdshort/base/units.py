"""Durations, sizes and times, as people type and read them."""

import re
from datetime import UTC, datetime

_QUANTITY = re.compile(r"\s*(\d{1,12}(?:\.\d+)?)\s*([a-z]*)\s*", re.ASCII | re.IGNORECASE)
_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_BYTES = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9}
_BYTES |= {"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
_TEN_YEARS = 3650 * 86_400


def parse_duration(text: str) -> float:
    """Seconds. A bare number is seconds."""
    found = _QUANTITY.fullmatch(text)
    if not found or found[2].lower() not in _SECONDS:
        raise ValueError(f'"{text}" is not a duration; write it like 25s, 15m, 24h or 30d')
    seconds = float(found[1]) * _SECONDS[found[2].lower()]
    if seconds > _TEN_YEARS:
        raise ValueError(f'"{text}" is longer than ten years')
    return seconds


def parse_size(text: str) -> int:
    """Bytes. A bare number is bytes."""
    found = _QUANTITY.fullmatch(text)
    if not found or found[2].lower() not in _BYTES:
        raise ValueError(f'"{text}" is not a size; write it like 512KiB, 64MiB or 1GiB')
    return int(float(found[1]) * _BYTES[found[2].lower()])


def format_duration(seconds: float, *, exact: bool = False) -> str:
    """Rounded down, to the largest unit that fits twice. `exact` is for quoting a setting."""
    for unit in ("d", "h", "m"):
        count, rest = divmod(seconds, _SECONDS[unit])
        if (count >= 1 and not rest) if exact else count >= 2:
            return f"{int(count)}{unit}"
    return f"{seconds:.12g}s" if exact else f"{max(int(seconds), 0)}s"


def format_size(size: int) -> str:
    for unit in ("GiB", "MiB", "KiB"):
        if size >= _BYTES[unit.lower()]:
            return f"{round(size / _BYTES[unit.lower()], 1):g} {unit}"
    return f"{size} bytes"


def rfc3339(timestamp: float) -> str:
    moment = datetime.fromtimestamp(timestamp, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
