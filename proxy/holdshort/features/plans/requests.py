"""Steps that are written requests. Each is matched as a request that was asked for ahead is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from holdshort.core.holds.model import GatedRequest
from holdshort.core.holds.preview import GENERAL_KINDS, Basis, Preview, PreviewRow
from holdshort.features.asking.ahead import UNGATED
from holdshort.features.grants.sequence_grants import SequenceStep
from holdshort.features.plans import showing
from holdshort.features.plans.steps import (
    Allowance,
    BadPlan,
    Change,
    Judge,
    Pattern,
    Plan,
    Step,
    check_count,
)
from holdshort.request.effect import Effect
from holdshort.request.fingerprint.sketch import Sketch
from holdshort.request.http import Request
from holdshort.request.redaction.credential_fields import CREDENTIAL_HEADERS

_CHECKED = "Each request must have its step's method, URL, body and stated headers."
_UNCHECKED = (
    "That it will make every step, and in this order. A step that states no credential may be "
    "sent with any, and so in any account."
)
_PASSES = "The policy does not hold this request, so it passes whatever you decide."
_IMPLIED_HEADERS = ("host", "content-type")


@dataclass(frozen=True, slots=True)
class SketchedRequest:
    sketch: Sketch
    target: str = ""

    @property
    def key(self) -> str:
        return self.sketch.key

    def fits(self, pattern: Pattern, gated: GatedRequest) -> bool:
        stated = Sketch(
            self.key, pattern["headers"], frozenset(), frozenset(pattern["credentials"])
        )
        return self.sketch.fulfils(stated) and _is_as_shown(pattern, _basis(gated))


async def plan_of(requests: Sequence[Request], judge: Judge) -> Plan:
    check_count(len(requests))
    steps = []
    for number, request in enumerate(requests, 1):
        gated = await judge.previewed(number, request)
        if (sketch := gated.extra(Sketch)) is None:
            raise BadPlan(f"Step {number} is too large to be matched to a real request.")
        basis = _basis(gated)
        pattern = {
            "headers": sketch.headers,
            "credentials": sorted(sketch.credentials),
            "seals": _seals(basis),
            "count": basis.count,
            "pinned": [each.seal for each in basis.pinned],
        }
        verdict = replace(gated.verdict, notes=gated.description.notes)
        change = Change.DELETE if verdict.effect is Effect.DESTROY else Change.SEND
        allowances = (Allowance(sketch.key, pattern, (verdict,)),)
        title, rows = gated.description.summary, tuple(_rows(gated))
        steps.append(Step(number, change, title, rows, allowances, request.host))
    return Plan(steps, _CHECKED, _UNCHECKED)


def _basis(gated: GatedRequest) -> Basis:
    return (gated.description.preview or Preview()).basis


def _seals(basis: Basis) -> list[str | None] | None:
    return None if basis.fields is None else [*sorted(e.seal for e in basis.fields), basis.rest]


def _is_as_shown(pattern: Pattern, now: Basis) -> bool:
    """Whether what the step's preview read at the origin is still so."""
    count = pattern["count"]
    # A count that the approver was not shown, or that cannot be read now, may be any size.
    has_grown = now.count != count and (count is None or now.count is None or now.count > count)
    is_same_target = pattern["pinned"] in ([], [each.seal for each in now.pinned])
    return pattern["seals"] in (None, _seals(now)) and is_same_target and not has_grown


def _rows(gated: GatedRequest) -> Iterator[PreviewRow]:
    """All of the request, since a plan has no other view of it."""
    shown, start = gated.description, gated.extra(SequenceStep)
    yield PreviewRow("Request", f"{gated.method} {shown.url}")
    # A step that starts an upload approves none of its parts.
    untrue = start and start.sequence and start.sequence.notice
    yield from showing.warnings(_PASSES if n == UNGATED else n for n in shown.notes if n != untrue)
    for section in shown.preview.sections if shown.preview else ():
        if section.kind in GENERAL_KINDS:
            yield from (row for row in section.rows if row.flag)
            continue
        count = None if section.count is None else f"{section.count:,} affected"
        flag = None if section.status == "ok" else f"Preview {section.status}"
        yield PreviewRow(section.title, count or section.note, flag=flag)
        yield from section.rows
    for name, value in shown.headers:
        is_implied = name.lower() in _IMPLIED_HEADERS and ";" not in value
        if not is_implied:
            kind = "Credential" if name.lower() in CREDENTIAL_HEADERS else "Header"
            yield PreviewRow(kind, f"{name}: {value}")
    if shown.unreadable:
        yield PreviewRow("Body", flag=f"It cannot be shown: {shown.unreadable}")
    elif shown.body:
        media_type = next((v for n, v in shown.headers if n.lower() == "content-type"), "")
        yield PreviewRow(f"Body ({media_type})", shown.body.decode(errors="backslashreplace"))
