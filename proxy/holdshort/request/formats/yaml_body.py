"""YAML as fields. Parsers differ on much of it, and there the name is marked as ambiguous."""

import json
from contextlib import suppress
from typing import Any

import orjson
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver

from holdshort.base.workers import pace
from holdshort.request.action import Fields
from holdshort.request.formats import limits
from holdshort.request.formats.ambiguity import AmbiguousObject, Pairs, collisions, pairs_of
from holdshort.request.formats.yaml_tree import Invalid, YamlNode, compose

_CORE = "tag:yaml.org,2002:"
_USUAL_TAGS = {"scalar": f"{_CORE}str", "list": f"{_CORE}seq", "map": f"{_CORE}map"}
# Kubernetes, PyYAML and Ruby read 1.1, in which `no` is false and `010` is 8.
_RESOLVERS = [VersionedResolver(version) for version in ((1, 1), (1, 2))]
_LONGEST_NUMBER = 400
_DISPUTED = object()


def read_yaml(data: bytes) -> Fields:
    """Several documents are a list. Raises Unreadable past a limit."""
    limits.check_size(len(data), limits.MAX_TEXT_BYTES)
    documents: list[YamlNode] = []
    reader = _Reader()
    try:
        compose(data.decode(json.detect_encoding(data)), documents, limits.ValueBudget())
        values = [reader.value(each, None) for each in documents]
    except (Invalid, UnicodeError):
        return Fields(problem="The body is not YAML that every parser reads alike.")
    # Not the first: an origin that reads only one document would find nothing.
    while values[1:] and values[-1] is None:
        values.pop()
    if len(values) > 1:
        names = {key.lower() for each in values for key, _ in pairs_of(each)}
        return Fields(
            values, frozenset(reader.ambiguous | names), disputed=frozenset(reader.disputed)
        )
    if not values or not isinstance(values[0], dict | list):
        return Fields(problem="The body's YAML is not a map or a list.")
    return Fields(values[0], frozenset(reader.ambiguous), disputed=frozenset(reader.disputed))


class _Reader:
    def __init__(self) -> None:
        self.ambiguous: set[str] = set()
        self.disputed: set[str] = set()

    def value(self, node: YamlNode, name: str | None) -> Any:
        """`name` is the nearest that it lies under."""
        pace()
        if node.tag not in (None, _USUAL_TAGS[node.kind]):
            self._dispute(name)  # such as !!binary or !Ref, which make another value of it
        if node.kind == "map":
            return self._map(node)
        if node.kind == "list":
            return [self.value(each, name) for each in node.children]
        if (value := _scalar(node)) is _DISPUTED:
            self._dispute(name)
            return node.text
        return value

    def _dispute(self, name: str | None) -> None:
        if name is None:
            raise Invalid
        self.ambiguous.add(name.lower())
        self.disputed.add(name.lower())

    def _map(self, node: YamlNode) -> dict[str, Any]:
        own: Pairs = []
        merged: Pairs = []
        for key, item in node.pairs:
            if key.kind != "scalar" or key.tag not in (None, _USUAL_TAGS["scalar"]):
                raise Invalid
            value = self.value(item, key.text)
            if key.text == "<<":
                for each in value if isinstance(value, list) else [value]:
                    if not isinstance(each, dict):
                        raise Invalid
                    merged += pairs_of(each)
                continue
            own.append((key.text, value))
            if _scalar(key) is _DISPUTED:
                self.ambiguous.add(key.text.lower())
        # Some parsers do not merge, and the others differ on which value wins.
        unsure = collisions([key for key, _ in own]) | {key.lower() for key, _ in merged}
        if not unsure:
            return dict(own)
        self.ambiguous |= unsure
        return AmbiguousObject(dict(reversed(merged)) | dict(own), [*merged, *own])


def _scalar(node: YamlNode) -> Any:
    if node.style or node.tag:
        return node.text
    if len(node.text) > _LONGEST_NUMBER:
        return _DISPUTED if node.text[0] in "+-.0123456789" else node.text
    return _plain(node.text)


def _plain(text: str) -> Any:
    kinds = {str(each.resolve(ScalarNode, text, (True, False))) for each in _RESOLVERS}
    match [kind.removeprefix(_CORE) for kind in kinds]:
        case ["str" | "timestamp"]:
            return text
        case ["null"]:
            return None
        case ["bool"]:
            return text.lower() == "true"
        # Only as JSON writes it, and PyYAML takes 1e3 for text. Conditions have 64-bit integers.
        case ["int" | "float"] if "e" not in text.lower():
            with suppress(orjson.JSONDecodeError):
                number = orjson.loads(text)
                return number if number < 1 << 63 else float(number)
    return _DISPUTED
