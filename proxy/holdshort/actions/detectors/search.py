"""One request's search, over text that may come in pieces."""

from collections import Counter
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from holdshort.actions.detectors import cards, credentials, ibans, personal
from holdshort.actions.detectors.hit import Hit, Kind
from holdshort.actions.detectors.homes import Destination
from holdshort.actions.scanning import Pattern

MOST_COUNTED = 10_000
UNSETTLED_BYTES = 2 << 10
"""The end of a piece, where a value may have begun that only the next piece will show."""

_WINDOW_BYTES = 128 << 10
_OVERLAP_BYTES = 8 << 10
_MARGIN_BYTES = 256
_ESCAPE_LAYERS = 3
_JSON_ESCAPES = ((b"\\\\", b"\\"), (b"\\/", b"/"), (b'\\"', b'"'))
_JSON_SPACES = ((b"\\n", b"\n"), (b"\\r", b"\r"), (b"\\t", b"\t"))
_DETECTORS = {
    Kind.SECRET: credentials,
    Kind.CARD: cards,
    Kind.IBAN: ibans,
    Kind.PERSONAL_DATA: personal,
}
_CANDIDATES = {kind: Pattern(module.CANDIDATE) for kind, module in _DETECTORS.items()}
_ANY_CANDIDATE = Pattern("|".join(module.CANDIDATE for module in _DETECTORS.values()))


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    label: str
    place: str
    """`path`, `query` or `body`."""
    count: int
    """Of distinct values."""

    def __str__(self) -> str:
        plural = "" if self.count == 1 else "es" if self.label.endswith("s") else "s"
        more = " or more" if self.count == MOST_COUNTED else ""
        return f"{self.count:,}{more} {self.label}{plural} in the {self.place}"


def is_plainly_clean(text: bytes) -> bool:
    return not any(map(_ANY_CANDIDATE.occurs, _readings(text)))


class Search:
    def __init__(self, destination: Destination, expected: frozenset[str], bulk: int) -> None:
        """`expected` has the kinds and labels to pass over. `bulk` is personal data's threshold."""
        self._destination, self._expected, self._bulk = destination, expected, bulk
        self._seen: dict[Kind, set[int]] = {kind: set() for kind in Kind if kind not in expected}
        self._counts: Counter[tuple[Kind, str, str]] = Counter()
        self._overlap = b""
        self._is_opening = True

    def findings(self) -> list[Finding]:
        is_bulk = len(self._seen.get(Kind.PERSONAL_DATA, ())) >= self._bulk
        return [
            Finding(kind, label, place, count)
            for (kind, label, place), count in self._counts.items()
            if is_bulk or kind is not Kind.PERSONAL_DATA
        ]

    def read(self, text: bytes, place: str) -> None:
        """All of one part of the request."""
        self.feed(text, place, settle=True)
        self._overlap, self._is_opening = b"", True

    def feed(self, piece: bytes, place: str, *, settle: bool) -> None:
        """The next piece. With `settle`, a value at its very end is taken to be whole."""
        for at in range(0, len(piece) or 1, _WINDOW_BYTES):
            window = self._overlap + piece[at : at + _WINDOW_BYTES]
            self._scan(window, place, settle=settle and at + _WINDOW_BYTES >= len(piece))
            self._overlap = window[-_OVERLAP_BYTES:]
            self._is_opening &= len(window) <= _OVERLAP_BYTES

    def _scan(self, window: bytes, place: str, *, settle: bool) -> None:
        for text in filter(_ANY_CANDIDATE.occurs, _readings(window)):
            # What lies in a margin lacks its surroundings here, and has them in another window.
            first = 0 if self._is_opening else _MARGIN_BYTES
            last = len(text) - (0 if settle else _MARGIN_BYTES)
            for kind, seen in self._seen.items():
                if len(seen) < MOST_COUNTED and _CANDIDATES[kind].occurs(text):
                    for hit in _DETECTORS[kind].hits(text):
                        if first <= hit.start < last and self._matters(hit, text, place):
                            self._count(hit, place)

    def _matters(self, hit: Hit, text: bytes, place: str) -> bool:
        if hit.kind is not Kind.SECRET:
            return True
        return hit.label not in self._expected and not self._destination.owns(hit, text, place)

    def _count(self, hit: Hit, place: str) -> None:
        seen = self._seen[hit.kind]
        if (mark := hash(hit.value)) not in seen and len(seen) < MOST_COUNTED:
            seen.add(mark)
            self._counts[hit.kind, hit.label, place] += 1


def _readings(text: bytes) -> tuple[bytes, ...]:
    """The text with its escapes undone."""
    if b"\0" in text and text.count(0) * 3 > len(text):
        return _unescaped(text), _unescaped(text.replace(b"\0", b""))  # UTF-16 or UTF-32
    return (_unescaped(text),)


def _unescaped(text: bytes) -> bytes:
    for _ in range(_ESCAPE_LAYERS):
        size = len(text)
        if b"%" in text:
            text = unquote_to_bytes(text)
        if b"\\" in text:
            text = text.decode("raw_unicode_escape", "replace").encode("latin-1", "replace")
            for escape, character in _JSON_ESCAPES + _JSON_SPACES:
                text = text.replace(escape, character)
        if len(text) == size:
            break
    return text
