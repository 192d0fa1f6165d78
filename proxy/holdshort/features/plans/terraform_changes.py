"""The changes in the JSON of an OpenTofu or Terraform plan, less their sensitive values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from holdshort.base.workers import pace
from holdshort.core.holds.preview import PreviewRow
from holdshort.features.plans.steps import BadPlan, Change, check_count
from holdshort.features.previews.redacting import HIDDEN, PreviewRedactor
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.redaction.redact import NO_REQUEST
from holdshort.request.redaction.secrets import NO_SECRETS

UNKNOWN = "(known after apply)"

_CHANGES = {
    ("create",): Change.CREATE,
    ("update",): Change.UPDATE,
    ("delete",): Change.DELETE,
    ("delete", "create"): Change.REPLACE,
    ("create", "delete"): Change.REPLACE,
    ("forget", "create"): Change.CREATE,
    ("create", "forget"): Change.CREATE,
}
_NO_CALLS = (("no-op",), ("read",), ("forget",))
_SHORTEST_REPEATED = 8
_BLANK: tuple[Any, ...] = (None, "", [], {})


@dataclass(frozen=True, slots=True)
class ResourceChange:
    address: str
    type: str
    change: Change
    before: dict[str, Any]
    after: dict[str, Any]
    changed: list[str]
    """The attributes that differ, even if both values are redacted."""
    forcing: frozenset[str]
    """Those that force its replacement."""

    def rows(self) -> Iterator[PreviewRow]:
        names = self.changed
        if self.change is Change.DELETE:
            yield from (PreviewRow(name, _text(self.before[name])) for name in set_in(self.before))
            return
        if self.change is Change.CREATE:
            # False and 0 can turn a protection off.
            names = [name for name, value in self.after.items() if value not in _BLANK]
        for name in names:
            old, new = self.before.get(name), self.after.get(name)
            if new != UNKNOWN or name in self.forcing or self.change is Change.UPDATE:
                flag = "Forces replacement" if name in self.forcing else None
                flag = flag or ("The hidden value changes" if old == new else None)
                yield PreviewRow(name, _text(new), _text(old), flag)


def set_in(values: dict[str, Any]) -> list[str]:
    """The attributes that have a known value."""
    return [name for name, value in values.items() if value not in (*_BLANK, False, UNKNOWN)]


def read(plan: dict[str, Any]) -> list[ResourceChange]:
    listed = plan.get("resource_changes", [] if plan.get("errored") else None)
    if not isinstance(listed, list):
        raise BadPlan("This is not a plan. Make one with: tofu show -json PLAN_FILE")
    if plan.get("errored"):
        raise BadPlan("The plan ended with an error, so it cannot be applied.")
    changing = [each for place, each in enumerate(listed, 1) if _makes_calls(place, each)]
    check_count(len(changing))
    return [_change(each) for each in changing]


def _makes_calls(place: int, resource: Any) -> bool:
    match resource:
        case {"address": str(), "type": str(), "change": {"actions": [*actions]} as change} if all(
            isinstance(change.get(side), dict | None) for side in ("before", "after")
        ):
            if (named := tuple(map(str, actions))) in (*_CHANGES, *_NO_CALLS):
                return named in _CHANGES
    raise BadPlan(f"Item {place} of resource_changes is not a change that Holdshort knows.")


def _change(resource: dict[str, Any]) -> ResourceChange:
    change, redactor = resource["change"], PreviewRedactor(NO_REQUEST, NO_SECRETS)
    before = change.get("before") or {}
    after = _marked(change.get("after") or {}, change.get("after_unknown"), UNKNOWN, [])
    after = after if isinstance(after, dict) else {}
    marks = (change.get("before_sensitive"), change.get("after_sensitive"))
    secrets: list[str] = []
    sides = []
    for values in (before, after):
        # A value that is marked on either side is hidden on both.
        for mark in marks:
            each_attribute = dict.fromkeys(values, True) if mark is True else mark
            values = _marked(values, each_attribute, HIDDEN, secrets)
        sides.append(values)
    try:
        shown = [each and redactor.value(_without(each, secrets)) for each in sides]
    except Unreadable as error:
        raise BadPlan(f"A resource of the plan cannot be used. {error}") from None
    paths = found if isinstance(found := change.get("replace_paths"), list) else []
    return ResourceChange(
        address=redactor.text(resource["address"]),
        type=resource["type"],
        change=_CHANGES[tuple(change["actions"])],
        before=shown[0],
        after=shown[1],
        changed=[
            name
            for name in before | after
            if (old := before.get(name)) != (new := after.get(name))
            and not (old in _BLANK and new in _BLANK)
        ],
        forcing=frozenset(str(e[0]) for e in paths if isinstance(e, list) and e),
    )


def _marked(value: Any, marks: Any, mark: str, replaced: list[str]) -> Any:
    """With `mark` wherever `marks`, which has the value's shape, is true."""
    if marks is True and (value is not None or mark == UNKNOWN) and value != UNKNOWN:
        replaced += _strings(value)
        return mark
    if isinstance(value, dict) and isinstance(marks, dict):
        names = [*value, *(name for name in marks if marks[name] is True and mark == UNKNOWN)]
        return {name: _marked(value.get(name), marks.get(name), mark, replaced) for name in names}
    if isinstance(value, list) and isinstance(marks, list):
        padded = [*marks, *[None] * len(value)]
        return [_marked(each, m, mark, replaced) for each, m in zip(value, padded, strict=False)]
    return value


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
    elif isinstance(value, str) and len(value) >= _SHORTEST_REPEATED and value != HIDDEN:
        yield value


def _without(value: Any, secrets: list[str]) -> Any:
    """The provider copies some values with no mark, as it does `tags` into `tags_all`."""
    pace()
    if isinstance(value, dict):
        kept = {name: _without(each, secrets) for name, each in value.items()}
        if isinstance(tags := kept.get("tags"), dict) and isinstance(kept.get("tags_all"), dict):
            kept["tags_all"] |= tags
        elif tags == HIDDEN:
            kept["tags_all"] = HIDDEN
        return kept
    if isinstance(value, list):
        return [_without(each, secrets) for each in value]
    return HIDDEN if isinstance(value, str) and any(each in value for each in secrets) else value


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
