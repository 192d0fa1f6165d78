"""A CEL expression, checked when it is loaded, and what it is known to read."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from holdshort.policy.cel import advice, functions, satisfiability, syntax, typecheck
from holdshort.policy.cel.equality import TYPES
from holdshort.policy.cel.errors import Undecided
from holdshort.policy.cel.evaluation import TreeEvaluation
from holdshort.policy.cel.syntax import SyntaxNode

_LONGEST = 4000


class Expression:
    def __init__(self, source: str) -> None:
        if len(source) > _LONGEST:
            raise ValueError(f"an expression may have at most {_LONGEST} characters")
        try:
            self._program = functions.library().compile(source)
        except ValueError as error:
            # Like "ERROR: <input>:LINE:COLUMN: what is wrong".
            found = str(error).partition("<input>:")[2].partition("\n")[0].split(":", 2)
            where, what = (
                (f" at character {found[1]}", f":{found[2][:120]}") if found[2:] else ("", "")
            )
            if better := advice.for_invalid(source):
                what = f"; {better}"
            raise ValueError(f"this is not valid CEL{where}{what}") from None
        self.source = source
        tree = syntax.parse(source)
        nodes = list(tree.walk())
        called = {each.value for each in nodes if each.kind in ("function", "method")}
        if "not" in map(str.lower, called) and (better := advice.respellings(source)):
            raise ValueError(f"this is not valid CEL; {better}")
        self._functions = functions.named(called)
        self._names = frozenset(each.value for each in nodes if each.kind == "variable")
        self.variables = self._names - TYPES.keys()
        self.tree = _folded(tree, {})
        self.fields = {name: _fields_read(self.tree, name) for name in self.variables}
        """For each variable, the fields that it selects. None if it may read any."""

    def __repr__(self) -> str:
        return f"Expression({self.source!r})"

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(text)

    def check_variables(self, placeholders: Collection[str]) -> None:
        for name in sorted(self._names.intersection(placeholders, TYPES)):
            raise ValueError(f'CEL keeps the word "{name}" for itself; rename that placeholder')
        known = sorted({*typecheck.VARIABLES, *placeholders})
        for name in sorted(self.variables - {*known}):
            raise ValueError(advice.for_unknown_variable(self.source, name, known))

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """By CEL's own rules, with no thought for how an origin reads the values."""
        return functions.execute(self._program, dict(values), self._functions)


class Condition(Expression):
    def check_variables(self, placeholders: Collection[str]) -> None:
        super().check_variables(placeholders)
        typecheck.check(self.tree, placeholders)
        if self.variables and not satisfiability.can_be_true(self.tree):
            raise ValueError(
                "this condition can never be true, as it asks for what no value can be; "
                'check its numbers, and write "||" where either of two tests will do'
            )

    def check_against(self, key: str, values: Collection[str]) -> None:
        """`values` are all that the rule's `match` allows for the variable `key`."""
        trees = (_folded(self.tree, {key: value}) for value in values)
        if key in self.variables and not any(map(satisfiability.can_be_true, trees)):
            raise ValueError(
                f"this condition can never be true where {key} is {' or '.join(values)}; "
                f'add the {key} that it asks for to "match", or take it out of the condition'
            )


def _folded(node: SyntaxNode, known: Mapping[str, str]) -> SyntaxNode:
    """With each part worked out that needs no variable but those known."""
    if node.kind == "variable" and node.value in known:
        return syntax.literal(known[node.value])
    node = replace(node, args=tuple(_folded(each, known) for each in node.args))
    if node.is_constant:
        with suppress(Undecided):
            return syntax.literal(TreeEvaluation({}).value(node))
    return node


def _fields_read(tree: SyntaxNode, variable: str) -> frozenset[object] | None:
    whole = SyntaxNode("variable", value=variable)
    keys = [
        node.args[1].value
        for node in tree.walk()
        if node.kind in ("index", "has")
        and node.args[0] == whole
        and node.args[1].kind == "literal"
        and isinstance(node.args[1].value, str)
    ]
    return frozenset(keys) if len(keys) == sum(node == whole for node in tree.walk()) else None
