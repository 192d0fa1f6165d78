"""Finds the text that is written in base64 among other bytes."""

from binascii import a2b_base64
from collections.abc import Iterator

from holdshort.actions.scanning import Pattern, Span

_DIGIT = r"[A-Za-z0-9+/_-]"
# The four digits of three ASCII characters. Only one in ten of a binary file's groups fits, so
# the pattern passes over images and hashes, and finds where the groups begin.
_OF_TEXT = r"[CDI-Za-f][AC-HQS-Xgi-nwyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589]" + _DIGIT
_BREAK = r"(?:\r?\n *)?"
# With a group more at each end, where text and binary may share one.
RUN = Pattern(rf"(?:{_DIGIT}{{4}}{_BREAK})?(?:{_OF_TEXT}{_BREAK}){{6,}}{_DIGIT}{{0,4}}")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def runs(data: bytes) -> Iterator[tuple[Span, bytes]]:
    """Each run of 18 characters or more: where it is, and what it says."""
    for start, end in RUN.extents(data):
        digits = b"".join(data[start:end].translate(_URL_SAFE).split())
        whole = digits[:-1] if len(digits) % 4 == 1 else digits
        yield (start, end), a2b_base64(whole + b"==")
