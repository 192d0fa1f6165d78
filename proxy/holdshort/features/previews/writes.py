"""The fields that a body writes or removes, each with its place in the resource."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from holdshort.features.previews import values
from holdshort.features.previews.values import FieldPath

ABSENT: Any = object()
NAMING_KEYS = ("id", "name", "key", "sku")

_PATCH_VERBS = ("add", "replace", "remove", "test", "move", "copy")
_MERGE_PATCH = "application/merge-patch+json"
_KUBERNETES = ("application/strategic-merge-patch+json", "application/apply-patch+yaml")
_REMOVED = "Removed from the list"
_PERHAPS_REMOVED = "Left out of the list, so removed unless the origin merges this list"
_LEFT_OUT = "Left out of its item, so removed unless the origin keeps it"
# Up to this length, a list of plain values is read at a glance, before and after.
_SHORT_LIST = 100
_DEEPEST = 200


@dataclass(frozen=True, slots=True)
class Write:
    path: FieldPath
    source: FieldPath | None
    """Where the same field is in the resource, whose lists may be in another order."""
    value: Any
    is_length: bool = False
    removal: str | None = None
    """A warning, if the body drops this without naming it. `path` is then its old place."""


def writes_of(fields: Any, resource: Any, media_type: str) -> list[Write]:
    if _is_patch(fields):
        return list(_Patch(resource).writes(fields))
    return list(_Merge(media_type).writes(fields, resource, (), ()))


def value_at(resource: Any, source: FieldPath | None) -> Any:
    if source is None:
        return ABSENT
    for step in source:
        resource = _step(resource, step)
    return resource


class _Merge:
    """A body whose objects are merged into the resource, and whose lists replace its lists."""

    def __init__(self, media_type: str) -> None:
        self._media_type = media_type
        self._merges_some_lists = media_type in _KUBERNETES

    def writes(
        self,
        value: Any,
        old: Any,
        path: FieldPath,
        source: FieldPath | None,
        *,
        is_merged: bool = False,
    ) -> Iterator[Write]:
        if not values.has_parts(value):
            yield from _whole(value, old, path, source)
        elif isinstance(value, dict):
            for key, each in value.items():
                # kubectl gives the order of just those lists that are merged.
                merged = self._merges_some_lists and f"$setElementOrder/{key}" in value
                below = _below(source, key)
                yield from self.writes(each, _step(old, key), (*path, key), below, is_merged=merged)
        else:
            old = old if isinstance(old, list) else []
            yield from self._items(value, old, path, source, is_merged=is_merged)

    def _items(
        self,
        new: list[Any],
        old: list[Any],
        path: FieldPath,
        source: FieldPath | None,
        *,
        is_merged: bool,
    ) -> Iterator[Write]:
        yield Write(path, source, len(new), is_length=True)
        named = places_by_name(new, old)
        places = named or range(len(new))
        # An item that is sent by name may be no more than the fields to change in it.
        is_replaced = self._media_type == _MERGE_PATCH or not (named or is_merged)
        for at, (item, place) in enumerate(zip(new, places, strict=True)):
            was, below = _step(old, place), _below(source, place)
            if named and below and self._merges_some_lists and item.get("$patch") == "delete":
                yield Write(below, below, ABSENT, removal=_REMOVED)
                continue
            yield from self.writes(item, was, (*path, at), below)
            if below and is_replaced:
                yield from _left_out(item, was, below)
        if source is not None and not is_merged:
            removal = _PERHAPS_REMOVED if self._merges_some_lists else _REMOVED
            for place in sorted(set(range(len(old))).difference(places)):
                yield Write((*source, place), (*source, place), ABSENT, removal=removal)


def _left_out(new: Any, old: Any, source: FieldPath) -> Iterator[Write]:
    if isinstance(new, dict) and isinstance(old, dict) and new:
        for key, each in old.items():
            if key in new:
                yield from _left_out(new[key], each, (*source, key))
            else:
                yield Write((*source, key), (*source, key), ABSENT, removal=_LEFT_OUT)


def _whole(value: Any, old: Any, path: FieldPath, source: FieldPath | None) -> Iterator[Write]:
    """The write of one value and, for a long list, of each item that it removes or adds."""
    yield Write(path, source, value)
    if source is None or not (isinstance(value, list) and isinstance(old, list)):
        return
    if max(len(orjson.dumps(value)), len(orjson.dumps(old))) <= _SHORT_LIST:
        return
    after, before = ([_canonical(item) for item in each] for each in (value, old))
    kept = set(after).intersection(before)
    for at, item in enumerate(before):
        if item not in kept:
            yield Write((*source, at), (*source, at), ABSENT, removal=_REMOVED)
    yield from (Write((*path, at), None, value[at]) for at, e in enumerate(after) if e not in kept)


def _canonical(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def places_by_name(new: list[Any], old: list[Any]) -> list[int | None] | None:
    """Each new item's index in the old list, if a field such as `id` identifies them all."""
    for key in NAMING_KEYS:
        if all(isinstance(each, dict) and key in each for each in (*new, *old)):
            places = {str(each[key]): at for at, each in enumerate(old)}
            if len(places) == len(old):
                return [places.get(str(each[key])) for each in new]
    return None


def _is_patch(fields: Any) -> bool:
    return isinstance(fields, list) and all(
        isinstance(each, dict)
        and each.get("op") in _PATCH_VERBS
        and isinstance(each.get("path"), str)
        for each in fields
    )


class _Patch:
    """RFC 6902. Each operation sees a list as those before it have left it."""

    def __init__(self, resource: Any) -> None:
        self._resource = resource
        self._orders: dict[FieldPath, list[int | None]] = {}
        """For each list, the original index of each of its current items. None for a new item."""

    def writes(self, operations: list[dict[str, Any]]) -> Iterator[Write]:
        for each in operations:
            verb, value = each["op"], each.get("value")
            if verb in ("move", "copy"):
                value = f"({verb} of {values.written(each.get('from'))})"
            if verb == "move" and isinstance(each.get("from"), str):
                yield self._remove(each["from"])
            if verb == "remove":
                yield self._remove(each["path"])
            elif verb != "test":
                path, source, order = self._find(each["path"])
                if verb != "replace" and order is not None and isinstance(path[-1], int):
                    order.insert(path[-1], None)
                    source = None
                yield from _whole(value, value_at(self._resource, source), path, source)

    def _remove(self, pointer: str) -> Write:
        path, source, order = self._find(pointer)
        if order is not None and isinstance(path[-1], int):
            del order[path[-1] : path[-1] + 1]
        return Write(source or path, source, ABSENT)

    def _find(self, pointer: str) -> tuple[FieldPath, FieldPath | None, list[int | None] | None]:
        """The pointer's path, its original path in the resource, and its list's current order."""
        path: FieldPath = ()
        source: FieldPath | None = ()
        value, order = self._resource, None
        for token in pointer.split("/")[1 : _DEEPEST + 1]:
            step: str | int = token.replace("~1", "/").replace("~0", "~")
            place: str | int | None = step
            order = None
            if source is not None and isinstance(value, list) and _is_index(token):
                if source not in self._orders:
                    self._orders[source] = list(range(len(value)))
                step, order = int(token), self._orders[source]
                place = order[step] if step < len(order) else None
            path, source, value = (*path, step), _below(source, place), _step(value, place)
        return path, source, order


def _is_index(token: str) -> bool:
    return token.isdecimal() and len(token) < 10


def _below(source: FieldPath | None, step: str | int | None) -> FieldPath | None:
    return None if source is None or step is None else (*source, step)


def _step(value: Any, step: str | int | None) -> Any:
    if isinstance(value, dict):
        return value.get(step, ABSENT)
    is_there = isinstance(value, list) and isinstance(step, int) and step < len(value)
    return value[step] if is_there else ABSENT
