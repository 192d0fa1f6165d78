"""What a hold would do, for an approver. It has no credentials, and never changes once stored."""

from dataclasses import dataclass, replace
from typing import Literal

import orjson

from holdshort.policy.verdict import Verdict

type SectionStatus = Literal["ok", "shortened", "failed", "impossible"]

ACCOUNT, REDACTED, OTHER = "account", "redacted", "other"
GENERAL_KINDS = frozenset({ACCOUNT, REDACTED, OTHER})
"""The kinds of section that only quote the request, and show nothing of its effect."""


@dataclass(frozen=True, slots=True)
class PreviewRow:
    label: str
    value: str | None = None
    before: str | None = None
    flag: str | None = None
    """A warning, in words."""


@dataclass(frozen=True, slots=True)
class PreviewSection:
    kind: str
    title: str
    status: SectionStatus = "ok"
    note: str | None = None
    count: int | None = None
    rows: tuple[PreviewRow, ...] = ()


@dataclass(frozen=True, slots=True)
class Fact:
    """A field's value at the origin, when it was read."""

    name: str
    value: str | None
    """As shown. None if the field was not there."""
    seal: str
    """A keyed hash of the whole value, which may be redacted or cut short in `value`."""


@dataclass(frozen=True, slots=True)
class Basis:
    """What an approver was shown of the origin, which must still be true at release."""

    fields: tuple[Fact, ...] | None = None
    rest: str | None = None
    """One keyed hash of the written fields that are too many to list."""
    count: int | None = None
    is_at_least: bool = False
    """Whether the origin had more than it counted."""
    pinned: tuple[Fact, ...] = ()
    """Facts about what it acts on, such as the last commit of a pull request to merge."""

    def __bool__(self) -> bool:
        return self.fields is not None or self.count is not None or bool(self.pinned)


@dataclass(frozen=True, slots=True)
class Preview:
    headline: str | None = None
    sections: tuple[PreviewSection, ...] = ()
    basis: Basis = Basis()

    @property
    def shows_an_effect(self) -> bool:
        return any(each.kind not in GENERAL_KINDS for each in self.sections)

    def kinds(self, *statuses: SectionStatus) -> set[str]:
        """Of the sections that have one of these statuses."""
        return {each.kind for each in self.sections if each.status in statuses}


def dumps(preview: Preview) -> bytes:
    return orjson.dumps(preview)


def loads(text: str) -> Preview:
    stored = orjson.loads(text)
    sections = tuple(
        PreviewSection(**{**each, "rows": tuple(PreviewRow(**row) for row in each["rows"])})
        for each in stored["sections"]
    )
    basis = stored["basis"]
    if basis["fields"] is not None:
        basis["fields"] = tuple(Fact(**each) for each in basis["fields"])
    basis["pinned"] = tuple(Fact(**each) for each in basis.get("pinned", ()))
    return Preview(stored["headline"], sections, Basis(**basis))


def raised(verdict: Verdict, preview: Preview | None) -> Verdict:
    """With the tier that its count calls for. What cannot be counted is taken to be many."""
    sections = preview.sections if preview else ()
    count = next((e.count for e in sections if e.kind == "count" and e.status == "ok"), None)
    for above in (plan.above for plan in verdict.plans if plan.above):
        if above.tier > verdict.tier and (count is None or count > above.count):
            why = "its count is not known" if count is None else f"it affects over {above.count:,}"
            note = f"Raised to tier {above.tier}, as {why}."
            verdict = replace(verdict, tier=above.tier, notes=(*verdict.notes, note))
    return verdict
