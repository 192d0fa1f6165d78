"""Finds a condition that contradicts itself, such as `body.n > 5 && body.n < 3`.

What is compared with constants is given each value that could matter. Any other test is tried as
both true and false, so a condition is refused only if it is certain never to be true.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from holdshort.policy.cel.syntax import SyntaxNode

_MOST_TRIES = 2000
_ANOTHER = object()

type _Values = dict[str, Any]
type _Formula = Callable[[_Values], bool | None]
"""None until enough terms have a value."""


@dataclass
class _Term:
    node: SyntaxNode
    constants: list[Any] = field(default_factory=list)


def can_be_true(condition: SyntaxNode) -> bool:
    terms: dict[str, _Term] = {}
    formula = _formula(condition, terms)
    choices = [(key, _candidates(term)) for key, term in terms.items()]
    pending: list[_Values] = [{}]
    for _ in range(_MOST_TRIES):
        if not pending:
            return False
        if outcome := formula(values := pending.pop()):
            break
        if outcome is None:
            key, candidates = choices[len(values)]
            pending += ({**values, key: each} for each in candidates)
    return True


def _formula(node: SyntaxNode, terms: dict[str, _Term]) -> _Formula:
    def test(term: SyntaxNode, constants: list[Any], holds: Callable[[Any], bool]) -> _Formula:
        terms.setdefault(key := repr(term), _Term(term)).constants += constants
        return lambda values: holds(values[key]) if key in values else None

    def one_of(term: SyntaxNode, options: list[Any]) -> _Formula:
        return test(term, options, lambda value: any(_same(value, each) for each in options))

    match node:
        case SyntaxNode("literal", _, value):
            return lambda _: value is True
        case SyntaxNode("!", (operand,)):
            inner = _formula(operand, terms)
            return lambda values: None if (found := inner(values)) is None else not found
        case SyntaxNode("&&" | "||", operands):
            parts = [_formula(each, terms) for each in operands]
            return lambda values: _joined({each(values) for each in parts}, node.kind == "||")
        case SyntaxNode("?", (choice, yes, no)):
            branches = (
                SyntaxNode("&&", (choice, yes)),
                SyntaxNode("&&", (SyntaxNode("!", (choice,)), no)),
            )
            # Not for a choice within a choice, where each level would double the work.
            if not any(each.kind == "?" for each in choice.walk()):
                return _formula(SyntaxNode("||", branches), terms)
        case SyntaxNode(
            "==", (SyntaxNode("literal", _, value), term) | (term, SyntaxNode("literal", _, value))
        ):
            return one_of(term, [value])
        case SyntaxNode("in", (term, SyntaxNode("literal", _, options))):
            return one_of(term, list(options))
        case SyntaxNode("in", (key, container)):
            return one_of(SyntaxNode("has", (container, key)), [True])
        case SyntaxNode("<" | "<=", (left, right)) if _is_number(left.value) != _is_number(
            right.value
        ):
            compare = operator.lt if node.kind == "<" else operator.le
            if _is_number(limit := right.value):
                return test(left, [limit], lambda it: _is_number(it) and compare(it, limit))
            limit = left.value
            return test(right, [limit], lambda it: _is_number(it) and compare(limit, it))
    return one_of(node, [True])


def _joined(outcomes: set[bool | None], decisive: bool) -> bool | None:
    return decisive if decisive in outcomes else None if None in outcomes else not decisive


def _candidates(term: _Term) -> list[Any]:
    numbers = sorted({each for each in term.constants if _is_number(each)})
    is_a_size = term.node.value == ("body_size" if term.node.kind == "variable" else "size")
    if is_a_size and numbers:
        near = [int(each) + step for each in numbers if 0 <= each < math.inf for step in (0, 1)]
        return [0, *near]
    between = [(low + high) / 2 for low, high in pairwise(numbers)]
    between += [each + 1 for each in numbers]  # exact, where a half of large integers is not
    return [_ANOTHER, *term.constants, *between, *((-math.inf, math.inf) if numbers else ())]


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _same(one: object, other: object) -> bool:
    return one == other and isinstance(one, bool) == isinstance(other, bool)
