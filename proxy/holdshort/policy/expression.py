"""A CEL expression, checked when it is loaded, and what it is known to read."""

import re
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any, Self

from holdshort.policy import functions
from holdshort.policy.complaints import unknown

VARIABLES = frozenset(
    "agent args body body_size headers hints host method operation params path query tool".split()
)

_TYPES = frozenset("bool bytes double int list map null_type string type uint".split())
_LONGEST = 4000
_STRING = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")
_BOUND = re.compile(r"\.\s*(?:all|exists|exists_one|existsOne|filter|map)\(\s*(\w+)\s*,")
# A variable and the fields selected from it. A name before a bracket is a function.
_CHAIN = re.compile(r"(?<![\w.])(\w+)((?:\.\w+\b(?!\s*\())*)")
_COMPARISON = re.compile(r"(?<![\w.])(\w+)((?:\.\w+)+)\s*[=!]=\s*(true\b|false\b|''|-?\d)")
_COMPARED_NAME = re.compile(r"""(?<![\w.])(method|host)\s*[=!]=\s*['"]([^'"]*)""")


class Undecided(Exception):
    """An expression has no sure value for this request. The message quotes none of it."""


class Absent(Undecided):
    """It reads a field that is not there."""


class Expression:
    def __init__(self, source: str) -> None:
        # The package imports its own command line, and with it a whole terminal toolkit.
        sys.modules.setdefault("cel.cli", ModuleType("cel.cli"))
        import cel

        if len(source) > _LONGEST:
            raise ValueError(f"an expression may have at most {_LONGEST} characters")
        try:
            self._program = cel.compile(source)
        except ValueError as error:
            found = re.search(r"<input>:\d+:(\d+): (.*)", str(error))
            where = f" at character {found[1]}: {found[2][:120]}" if found else ""
            raise ValueError(f"this is not valid CEL{where}") from None
        self.source = source
        self._context = cel.Context
        self._functions = _functions(self._program.functions())
        self.folds_case = bool({"lowerAscii", "upperAscii"} & self._functions.keys())
        code = _STRING.sub("''", source)
        self.variables = frozenset(self._program.variables()) - {*_BOUND.findall(code), *_TYPES}
        self.literals = frozenset(single or double for single, double in _STRING.findall(source))
        chains = [(root, tuple(rest.split(".")[1:])) for root, rest in _CHAIN.findall(code)]
        self.selections = {
            name: frozenset(fields for root, fields in chains if root == name)
            for name in self.variables
        }
        """For each variable, the chains of fields read from it. An empty one is the whole."""
        self.comparisons: dict[str, list[tuple[tuple[str, ...], set[type]]]] = {}
        """For each variable, the fields that are tested for equality, and with what types."""
        compared: dict[tuple[str, str], set[type]] = {}
        for root, rest, literal in _COMPARISON.findall(code):
            kinds = {str} if literal == "''" else {bool} if literal.isalpha() else {int, float}
            compared.setdefault((root, rest), set()).update(kinds)
        for (root, rest), types in compared.items():
            self.comparisons.setdefault(root, []).append((tuple(rest.split(".")[1:]), types))
        words = {*re.findall(r"\.(\w+)", code), *self.literals}
        self.words = frozenset(word.lower() for word in words)
        """Every name that it might select, at any depth."""

    def __repr__(self) -> str:
        return f"Expression({self.source!r})"

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(text)

    @classmethod
    def parse_condition(cls, text: str) -> Self:
        condition = cls(text)
        for name, value in _COMPARED_NAME.findall(text):
            if value != (spelt := value.upper() if name == "method" else value.lower()):
                raise ValueError(f'{name} is never "{value}" in a condition; write "{spelt}"')
        empty = {"args", "body", "headers", "params", "query"}
        blank: dict[str, object] = {
            name: {} if name in empty else "" for name in condition.variables
        }
        blank |= dict.fromkeys(condition.variables & {"body_size"}, 0)
        # Only a trial run can show its type.
        with suppress(Undecided):
            if not isinstance(condition.evaluate(blank), bool):
                raise ValueError('"when" must come out as true or false')
        return condition

    def check_variables(self, placeholders: Collection[str]) -> None:
        for name in sorted(_TYPES.intersection(placeholders, self._program.variables())):
            raise ValueError(f'CEL keeps the word "{name}" for itself; rename that placeholder')
        known = sorted({*VARIABLES, *placeholders})
        for name in sorted(self.variables - {*known}):
            raise ValueError(unknown("variable", name, known))

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        try:
            return self._program.execute(self._context(dict(values), self._functions))
        except KeyError:
            raise Absent("it reads a field that the request does not have") from None
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException:  # a panic in the library is no Exception
            raise Undecided("a value is not of the type or form that it expects") from None


def _functions(called: list[str]) -> dict[str, Any]:
    offered = functions.available()
    names = {name for name in called if name[0].isalpha()} - functions.CEL_OWN
    for name in sorted(names - offered.keys()):
        raise ValueError(unknown("function", name, sorted({*offered, *functions.CEL_OWN})))
    return {name: offered[name] for name in names}
