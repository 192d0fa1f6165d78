"""Steps that are the resource changes of an OpenTofu or Terraform plan.

Nothing ties the file to what the provider will send. So a step lets through only the AWS calls
that its change takes, and a call that updates or deletes must name the step's own resource.
"""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from holdshort.core.holds.preview import PreviewRow
from holdshort.core.offload import body_workers
from holdshort.features.plans import aws_resources, showing, terraform_changes
from holdshort.features.plans.aws_calls import REGION
from holdshort.features.plans.aws_resources import ResourceType
from holdshort.features.plans.steps import Allowance, Change, Judge, Plan, Step
from holdshort.features.plans.terraform_changes import UNKNOWN, ResourceChange, set_in
from holdshort.policy.verdict import Verdict
from holdshort.request.effect import Effect
from holdshort.request.redaction.redact import is_redacted

_IDS = ("id", "arn", "name")
_TAGGED = (
    "resourceid",
    "resourcearn",
    "resourcearns",
    "resourcename",
    "resource",
    "tags.resourceid",
)
_MAKING = ("Create", "Run", "Allocate", "Register")
# Calls such as ModifyVpcAttribute set one attribute each.
_SETTINGS_USES = 5
_CHECKED = (
    "Each AWS call must be one that a step lists, in that step's region, and no more often than it "
    "says. Where it is listed for a name or an id, it must be for that one."
)
_UNTIED = (
    "The plan does not say all that these calls act on, so they could be made on another resource, "
    "even one that exists already: {calls}."
)
_UNCHECKED = (
    "The file itself, and so every value below: the rest of a call's parameters are not compared "
    "with them. Which account it uses, and that it will apply every step."
)


type _Bound = dict[str, list[str]]


@dataclass(frozen=True, slots=True)
class _Call:
    name: str
    region: str | None
    bound: _Bound
    """The values that each parameter may have. With none, it may name any resource."""
    only: list[str] | None = None
    """For a deletion, all that it may name."""
    is_needed: bool = False
    """Whether the change cannot be made without it."""
    is_untied: bool = False
    """Whether it could act on a resource that exists, and that the plan does not name."""

    @property
    def uses(self) -> int:
        is_repeated = self.name.endswith(("Attribute", "Attributes", "Route", "Egress", "Ingress"))
        return _SETTINGS_USES if is_repeated and not self.is_needed else 1

    def __str__(self) -> str:
        times = "once" if self.uses == 1 else f"up to {self.uses} times"
        ids = self.only or dict.fromkeys(value for each in self.bound.values() for value in each)
        what = ", ".join(ids) or ("any resource" if self.is_untied else "a new resource")
        if ids and self.is_untied:
            what += " with any other resource"
        return f"{self.name}, {times}, for {what}"


async def plan_of(plan: dict[str, Any], judge: Judge) -> Plan:
    changes = await body_workers.run(terraform_changes.read, plan)
    known: dict[tuple[str, str, str | None], Verdict | None] = {}
    steps = [await _step(number, each, judge, known) for number, each in enumerate(changes, 1)]
    return Plan(steps, _CHECKED, _UNCHECKED)


async def _step(
    number: int,
    change: ResourceChange,
    judge: Judge,
    known: dict[tuple[str, str, str | None], Verdict | None],
) -> Step:
    await asyncio.sleep(0)  # with every verdict known, nothing else here would let a kill in
    allowances, listed, untied = [], [], []
    rows: list[PreviewRow] = []
    resource = aws_resources.lookup(change.type)
    service = resource.service if resource else ""
    for call in _calls(change, resource) if resource else ():
        if (request := aws_resources.example(service, call.name, call.region)) is None:
            continue
        if (same := (service, call.name, call.region)) not in known:
            known[same] = await judge.unless_denied(request)
        if (verdict := known[same]) is None and call.is_needed:
            (verdict,) = await judge.verdicts(number, request)
        if verdict is None or (verdict.effect is Effect.DESTROY and call.only is None):
            continue
        pattern = {"region": call.region, "bound": call.bound, "only": call.only}
        allowances.append(Allowance(f"{service}:{call.name}", pattern, (verdict,), call.uses))
        listed.append(f"{service}:{call}, in {call.region or 'any region'}")
        if call.is_untied:
            untied.append(call.name)
    if untied:
        rows += showing.warnings([_UNTIED.format(calls=", ".join(untied))])
    if listed:
        rows.append(PreviewRow("Calls that pass", "\n".join(listed)))
        rows += showing.warnings(note for each in allowances for note in each.verdicts[0].notes)
    title = f"{change.change.capitalize()} {change.address}"
    return Step(number, change.change, title, (*rows, *change.rows()), tuple(allowances))


def _calls(change: ResourceChange, resource: ResourceType) -> Iterator[_Call]:
    tagging = aws_resources.tagging(resource)
    old, region = _bound(resource, change.before), _region(change.before)
    ids = [value for each in old.values() for value in each]
    if change.change in (Change.DELETE, Change.REPLACE):
        # A detachment also names what it detaches from.
        named = [*ids, *_values(change.before, ("vpc_id",) if "Detach" in resource.delete else ())]
        only = list(dict.fromkeys(named if old else _values(change.before, _IDS)))
        for name in aws_resources.calls(resource.delete, set_in(change.before)) if only else ():
            yield _Call(name, region, old, only, is_needed=name == resource.delete.split()[-1])
    if change.change is Change.UPDATE and ids:
        is_only_tags = set(change.changed) <= {"tags", "tags_all"}
        for name in () if is_only_tags else aws_resources.calls(resource.update, change.changed):
            yield _Call(name, region, old)
        for name in aws_resources.calls(tagging, change.changed):
            yield _Call(name, region, old | dict.fromkeys(_TAGGED, _values(change.before, _IDS)))
    if change.change in (Change.CREATE, Change.REPLACE):
        # Other resources get their tags in the call that makes them.
        listed = resource.create + f" {tagging}" * (resource.create == "CreateBucket")
        first, *rest = aws_resources.calls(listed, set_in(change.after))
        planned, region = _bound(resource, change.after), _region(change.after)
        new = {name: each for name, each in planned.items() if each}
        is_untied = _is_untied(first, resource, change.after)
        yield _Call(first, region, new, is_needed=True, is_untied=is_untied)
        # The later calls name it by its first parameter, which AWS may have yet to make.
        is_named = any(list(planned.values())[:1])
        for name in rest:
            yield _Call(name, region, new if is_named else {}, is_untied=is_untied or not is_named)


def _is_untied(call: str, resource: ResourceType, attributes: dict[str, Any]) -> bool:
    """For the first call of a creation. Of a type that is not listed, only the name is known."""
    if not resource.parameters:
        return True
    if call.startswith(_MAKING) and call != "CreateRoute":
        return False
    pairs = (each.split("=") for each in resource.parameters.split())
    # AWS makes an id or an ARN, so the call cannot name one.
    needed = [source for _, source in pairs if source not in ("id", "arn")]
    return not (needed and all(_values(attributes, (each,)) for each in needed))


def _bound(resource: ResourceType, attributes: dict[str, Any]) -> _Bound:
    pairs = (each.lower().split("=") for each in resource.parameters.split())
    return {name: _values(attributes, tuple(sources.split(","))) for name, sources in pairs}


def _values(attributes: dict[str, Any], names: tuple[str, ...]) -> list[str]:
    """Only those that the approver can read."""
    found = (attributes.get(name) for name in names)
    texts = (each for each in found if isinstance(each, str) and each not in ("", UNKNOWN))
    return list(dict.fromkeys(each for each in texts if not is_redacted(each)))


def _region(attributes: dict[str, Any]) -> str | None:
    region = attributes.get("region")
    return region if isinstance(region, str) and REGION.fullmatch(region) else None
