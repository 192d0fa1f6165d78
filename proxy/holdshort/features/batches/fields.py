"""A hold as named values, so that it can be compared with others. They have no credentials."""

from collections import Counter
from typing import NamedTuple

from holdshort.core.holds.model import Description
from holdshort.core.holds.preview import GENERAL_KINDS, Preview
from holdshort.request import differences

# These follow from the body, which is compared itself.
_CHECKSUMS = (
    *("content-md5", "content-digest"),
    *("x-amz-content-sha256", "x-amz-checksum-", "x-amz-decoded-content-length"),
)
_LONGEST_CHECKSUM = 128


class FieldName(NamedTuple):
    part: str
    """One of url, query, body, preview, claim and header."""
    name: str = ""

    @property
    def label(self) -> str:
        is_own_name = self.part in ("url", "preview", "claim")
        return self.name if is_own_name else f"{self.part} {self.name}".strip()


type Fields = dict[FieldName, str]

ORIGIN, PATH = FieldName("url", "origin"), FieldName("url", "path")
WHOLE_BODY = FieldName("body")
ORDER = ("url", "query", "body", "preview", "claim", "header")


def of(shown: Description) -> Fields:
    scheme, _, rest = shown.url.partition("?")[0].partition("://")
    authority, _, path = rest.partition("/")
    found = {ORIGIN: f"{scheme}://{authority}", PATH: f"/{path}"}
    copy = differences.Copy(shown.url, shown.headers, shown.body)
    for part, values in differences.named_values(copy, is_whole=not is_partial(shown)).items():
        found |= {FieldName(part, name): value for name, value in values.items()}
    if is_partial(shown):
        found[FieldName("url", "size of the body")] = f"{shown.body_size:,} bytes"
    if shown.preview:
        found |= _previewed(shown.preview)
    if shown.claimed_reason:
        found[FieldName("claim", "the agent's reason (unverified)")] = shown.claimed_reason
    return {name: value for name, value in found.items() if not _is_checksum(name, value)}


def is_partial(shown: Description) -> bool:
    """Whether some of its body is not there to compare."""
    return len(shown.body) < shown.body_size


def _previewed(preview: Preview) -> Fields:
    found: Fields = {}
    seen: Counter[str] = Counter()

    def add(label: str, value: str) -> None:
        seen[label] += 1
        found[FieldName("preview", label if seen[label] == 1 else f"{label} {seen[label]}")] = value

    for section in preview.sections:
        if section.count is not None:
            add("affected", str(section.count))
        for row in () if section.kind in GENERAL_KINDS else section.rows:
            is_change = row.before not in (None, row.value)
            after = "removed" if row.value is None else row.value
            add(row.label, f"{row.before} → {after}" if is_change else row.value or "")
    return found


def _is_checksum(field: FieldName, value: str) -> bool:
    is_named = field.part == "header" and field.name.startswith(_CHECKSUMS)
    return is_named and len(value) <= _LONGEST_CHECKSUM
