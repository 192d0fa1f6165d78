"""A summary: text with `{expression}` in it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from holdshort.policy.cel.expression import Expression
from holdshort.policy.cel.functions import brief

_SLOT = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True, slots=True)
class Template:
    parts: tuple[str | Expression, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        pieces = _SLOT.split(text)
        if set("{}") & set("".join(pieces[::2])):
            raise ValueError('a summary has a brace with no partner; write "{expression}"')
        return cls(tuple(Expression(each) if at % 2 else each for at, each in enumerate(pieces)))

    def render(self, evaluate: Callable[[Expression], object]) -> str:
        return "".join(
            each if isinstance(each, str) else brief(evaluate(each)) for each in self.parts
        )
