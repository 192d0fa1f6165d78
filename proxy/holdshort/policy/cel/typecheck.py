"""Finds the parts of a condition that fail, or come out the same, for every request."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from holdshort.policy.cel import functions
from holdshort.policy.cel.equality import TYPE_WORDS, TYPES, type_name
from holdshort.policy.cel.errors import Undecided
from holdshort.policy.cel.syntax import MACROS, SyntaxNode, written
from holdshort.policy.engine.hints import Hints
from holdshort.policy.patterns.path_readings import as_read
from holdshort.policy.schema.error_messages import unknown

_ALL = frozenset(TYPE_WORDS)
_NUMBERS = frozenset({"int", "double"})
_CONTAINERS = frozenset({"list", "map"})
_SEARCHES = ("startsWith", "endsWith", "contains")


class _Shape(NamedTuple):
    types: frozenset[str]
    """Those that a value may have."""
    inner: frozenset[str] = frozenset()
    """Those that its members may have, at any depth."""

    @property
    def member(self) -> "_Shape":
        return _Shape(self.inner, self.inner)

    def __str__(self) -> str:
        return next((word for name, word in TYPE_WORDS.items() if name in self.types), "nothing")


def _shape(types: str, inner: Collection[str] = ()) -> _Shape:
    return _Shape(frozenset(types.split()), frozenset(inner))


_ANY, _TEXT, _BOOL, _INT = _Shape(_ALL, _ALL), _shape("string"), _shape("bool"), _shape("int")
_VARIABLES = {
    **dict.fromkeys(("agent", "host", "method", "operation", "path", "tool"), _TEXT),
    **dict.fromkeys(("args", "body", "params"), _ANY),
    "body_size": _INT,
    "headers": _shape("map", {"string"}),
    "hints": _shape("map", {"bool"}),
    "query": _shape("map", {"string", *_CONTAINERS}),
}
VARIABLES = frozenset(_VARIABLES)
_RESULTS = {
    **dict.fromkeys((*_SEARCHES, "matches", "flag", "bool"), _BOOL),
    **dict.fromkeys("size int uint indexOf lastIndexOf".split(), _INT),
    **dict.fromkeys("string charAt substring replace join trim money shell".split(), _TEXT),
    **dict.fromkeys(("lowerAscii", "upperAscii"), _TEXT),
    "double": _shape("double"),
    "split": _shape("list", {"string"}),
    "type": _shape("type"),
    "timestamp": _shape("google.protobuf.Timestamp"),
    "duration": _shape("google.protobuf.Duration"),
}
_EXAMPLES = {
    "duration": 'one like duration("36h")',
    "timestamp": 'one like timestamp("2030-01-31T00:00:00Z")',
}
_OF_TEXT = frozenset(
    {*_SEARCHES, *"matches charAt indexOf lastIndexOf substring replace split trim".split()}
)


def check(condition: SyntaxNode, placeholders: Collection[str]) -> None:
    """Raises ValueError, with what to write instead."""
    shapes = {**_VARIABLES, **dict.fromkeys(TYPES, _shape("type"))}
    # One that has a variable's name hides it only on the paths that have the placeholder.
    shapes |= {name: _ANY if name in VARIABLES else _TEXT for name in placeholders}
    shape = _Checker(shapes, VARIABLES - {*placeholders}).shape(condition, {})
    if "bool" not in shape.types and written(condition) == "…":
        raise ValueError(f'"when" must come out as true or false, not {shape}; compare it')
    _needs_truth(condition, shape, is_whole=True)


class _Checker:
    def __init__(self, variables: Mapping[str, _Shape], built_in: Collection[str]) -> None:
        self._variables, self._built_in = variables, built_in

    def shape(self, node: SyntaxNode, locals_: Mapping[str, _Shape]) -> _Shape:
        if node.kind in MACROS:
            return self._macro(node, locals_)
        shapes = [self.shape(each, locals_) for each in node.args]
        if node.is_constant and node.kind in ("function", "method", "operator", "index"):
            self._failed(node, shapes)  # or it would be a literal by now
        match node.kind:
            case "literal":
                return _of_value(node.value)
            case "variable":
                return self._variables[node.value]
            case "local":
                return locals_[node.value]
            case "list" | "dict":
                inner = [name for each in shapes for name in each.types | each.inner]
                return _shape("list" if node.kind == "list" else "map", inner)
            case "index" | "has":
                self._lookup(node.args[0], shapes[0], node.args[1])
                if node.kind == "index":
                    return shapes[0].member if shapes[0].inner else _ANY
            case "?":
                _needs_truth(node.args[0], shapes[0])
                return _Shape(shapes[1].types | shapes[2].types, shapes[1].inner | shapes[2].inner)
            case "!" | "&&" | "||":
                for operand, shape in zip(node.args, shapes, strict=True):
                    _needs_truth(operand, shape)
            case "==" | "<" | "<=":
                _comparable(node.args[0], shapes[0], node.args[1], shapes[1])
                if node.kind == "==":
                    self._spelling(node.args[0], "==", node.args[1].value, node.args[1])
                    self._spelling(node.args[1], "==", node.args[0].value, node.args[0])
            case "in":
                self._membership(node.args[0], shapes[0], node.args[1], shapes[1])
            case "operator":
                return _arithmetic(node, shapes)
            case _:
                return self._call(node, shapes)
        return _BOOL

    def _failed(self, node: SyntaxNode, shapes: list[_Shape]) -> None:
        if node.kind in ("function", "method"):
            self._call(node, shapes)
        values = " and ".join(repr(each.value) for each in node.args)
        advice = _EXAMPLES.get(node.value, "other values")
        raise ValueError(f'"{node.value or "[]"}" always fails on {values}; write {advice}')

    def _macro(self, node: SyntaxNode, locals_: Mapping[str, _Shape]) -> _Shape:
        over, *steps = node.args
        if not (shape := self.shape(over, locals_)).types & _CONTAINERS:
            raise ValueError(f"{written(over)} is {shape}, but {node.kind}() needs a list or a map")
        inside = {**locals_, node.value: _item(over, shape)}
        shapes = [self.shape(each, inside) for each in steps]
        if node.kind != "map" or len(steps) == 2:
            _needs_truth(steps[0], shapes[0])
        return _shape("list", _ALL) if node.kind in ("map", "filter") else _BOOL

    def _lookup(self, container: SyntaxNode, shape: _Shape, key: SyntaxNode) -> None:
        if not shape.types & _CONTAINERS:
            raise ValueError(f"{written(container)} is {shape}, so it has no fields")
        if key.kind != "literal" or not isinstance(name := key.value, str):
            return
        if self._is(container, "headers") and name != name.lower():
            raise ValueError(f'a header is never "{name}" in a condition; write "{name.lower()}"')
        if self._is(container, "hints") and name not in Hints._fields:
            raise ValueError(unknown("hint", name, Hints._fields))

    def _membership(
        self, item: SyntaxNode, shape: _Shape, container: SyntaxNode, of: _Shape
    ) -> None:
        if not of.types & _CONTAINERS:
            name = written(container)
            raise ValueError(f'"in" needs a list or a map; for text, write {name}.contains(…)')
        if container.kind != "literal":
            self._lookup(container, of, item)
            first = SyntaxNode("index", (container, SyntaxNode("literal", value=0)))
            _comparable(item, shape, first, _item(container, of))
            return
        values = list(container.value)
        if not values:
            raise ValueError("nothing is in an empty list; list the values, or remove that test")
        options = [SyntaxNode("literal", value=each) for each in values]
        # `[true, "true"]` is a fair way to ask for either.
        if not any(_overlap(shape, _of_value(each)) for each in values):
            _comparable(item, shape, options[0], _of_value(values[0]))
        for option in options:
            self._spelling(item, "==", option.value, option)

    def _call(self, node: SyntaxNode, shapes: list[_Shape]) -> _Shape:
        name = node.value
        functions.check_call(name, node.kind == "method", len(shapes))
        if name in _OF_TEXT and "string" not in shapes[0].types:
            if name == "contains" and shapes[0].types & _CONTAINERS:
                raise ValueError('contains() is for text; for a list or a map, write "x in list"')
            raise ValueError(f"{written(node.args[0])} is {shapes[0]}, but {name}() needs text")
        if name in (*_SEARCHES, "matches"):
            subject, sought = node.args
            if "string" not in shapes[1].types:
                raise ValueError(f"{name}() looks for text, not {shapes[1]}; put it in quotes")
            if name != "matches":
                self._spelling(subject, name, sought.value, sought)
            elif sought.kind == "literal":
                try:
                    functions.call(name, True, "", sought.value)
                except Undecided:
                    raise ValueError(
                        f'"{sought.value}" is not a valid pattern; write one in RE2\'s syntax, '
                        "which has no lookaround and no backreference"
                    ) from None
        return _RESULTS.get(name, _ANY)

    def _spelling(self, subject: SyntaxNode, test: str, text: object, sought: SyntaxNode) -> None:
        """Refuses text that `subject` never equals, starts with, ends with or contains."""
        if sought.kind != "literal" or not isinstance(text, str):
            return
        spelt = text
        if subject.kind in ("method", "function") and subject.value in ("lowerAscii", "upperAscii"):
            spelt = functions.call(subject.value, True, text)
        elif self._is(subject, "method"):
            spelt = text.upper()
        elif self._is(subject, "host"):
            spelt = _host(text, test)
        elif self._is(subject, "path"):
            spelt = _path(text, test)
        elif subject.kind == "variable" and subject.value not in VARIABLES:
            # A placeholder is within one segment.
            spelt = (text if test == "contains" else as_read(text)).replace("/", "%2F")
        if spelt != text:
            verb = {"==": "is never", "contains": "never contains"}.get(test)
            verb = verb or f"never {test.removesuffix('With')} with"
            raise ValueError(f'{written(subject)} {verb} "{text}" in a condition; write "{spelt}"')

    def _is(self, node: SyntaxNode, variable: str) -> bool:
        return node.kind == "variable" and node.value == variable and variable in self._built_in


def _item(container: SyntaxNode, shape: _Shape) -> _Shape:
    """What a macro or `in` finds in it: a list's members, or a map's keys."""
    if container.kind == "variable" and shape.types == {"map"}:
        return _TEXT
    return shape.member if shape.inner else _ANY


def _host(text: str, test: str) -> str:
    if "*" in text:
        suffix = text.rpartition("*")[2].lower()
        raise ValueError(f'a condition has no wildcards; write host.endsWith("{suffix}")')
    name = text.lower().rpartition("://")[2].partition("/")[0]
    return name.partition(":")[0] if test == "==" and name.count(":") == 1 else name


def _path(text: str, test: str) -> str:
    if "?" in text:
        raise ValueError('path never has the query in it; write query.NAME or "NAME" in query')
    if test != "contains":  # which may be looking for an escape that was escaped
        text = as_read(text)
    if test in ("==", "endsWith") and text != "/":
        text = text.rstrip("/")
    return "/" + text if test in ("==", "startsWith") and not text.startswith("/") else text


def _of_value(value: object) -> _Shape:
    shapes = map(_of_value, value) if isinstance(value, list) else ()
    inner = [name for each in shapes for name in each.types | each.inner]
    return _shape(type_name(value), _ALL if isinstance(value, dict) else inner)


def _overlap(one: _Shape, other: _Shape) -> bool:
    return bool(one.types & other.types or (one.types & _NUMBERS and other.types & _NUMBERS))


def _comparable(left: SyntaxNode, one: _Shape, right: SyntaxNode, other: _Shape) -> None:
    # A test for null is only needless.
    if _overlap(one, other) or {"null_type"} in (one.types, other.types):
        return
    if left.kind == "literal" or ("string" in other.types and right.kind != "literal"):
        left, one, right, other = right, other, left, one
    name, advice = written(left), "compare values of one type"
    if "string" in one.types and other.types <= _NUMBERS:
        advice = f"write {'int' if 'int' in other.types else 'double'}({name})"
    elif "string" in one.types and other == _BOOL:
        advice = f"write flag({name})"
    elif "string" in one.types and "list" in other.types:
        advice = f"write {name} in […]"
    elif right.kind == "literal" and other == _TEXT and one.types <= {"bool", "type", *_NUMBERS}:
        advice = f"write {right.value} without quotes"
    raise ValueError(f"{name} is {one}, so it cannot be compared with {other}; {advice}")


def _needs_truth(node: SyntaxNode, shape: _Shape, *, is_whole: bool = False) -> None:
    if "bool" in shape.types:
        return
    name = written(node)
    test = f"flag({name})"
    # By itself, flag() is undecided for every request that lacks the field.
    if node.kind == "index" and isinstance(key := node.args[1].value, str):
        present = f"has({name})" if key.isidentifier() else f"{key!r} in {written(node.args[0])}"
        test = f"{present} && {test}" if is_whole else f"({present} && {test})"
    advice = f"write {test}" if "string" in shape.types else "compare it with a value"
    raise ValueError(f"{name} is {shape}, not true or false; {advice}")


def _arithmetic(node: SyntaxNode, shapes: list[_Shape]) -> _Shape:
    if any(each.types - {"string", *_NUMBERS, *_CONTAINERS} for each in shapes):
        return _ANY  # a field of any type, or a time
    types = frozenset.intersection(*(each.types for each in shapes))
    if not (types if node.value == "+" else types & _NUMBERS):
        raise ValueError(
            f'"{node.value}" needs numbers of one type; convert them with int() or double()'
        )
    return _Shape(types, _ALL)
