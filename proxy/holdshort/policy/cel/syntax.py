"""An expression's syntax tree.

The library that runs CEL does not show its own tree, so cel-python's grammar makes this one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from holdshort.policy.cel.functions import library

if TYPE_CHECKING:
    from lark import Lark

MACROS = frozenset({"all", "exists", "exists_one", "filter", "map"})
_DEEPEST = 100

# Where cel-python's grammar falls short of the specification.
_AMENDMENTS = r"""
%override exprlist: expr ("," expr)* ","?
%override mapinits: expr ":" expr ("," expr ":" expr)* ","?
%override BYTES_LIT.-2: /[bB]/ (MLSTRING_LIT | STRING_LIT)
%override MLSTRING_LIT.-1: /[rR](\'{3}.*?\'{3}|"{3}.*?"{3})/s
    | /\'{3}(\\.|[^\\])*?\'{3}|"{3}(\\.|[^\\])*?"{3}/s
%override STRING_LIT.-1: /[rR]('[^'\n]*'|"[^"\n]*")/ | /'(\\.|[^'\\\n])*'|"(\\.|[^"\\\n])*"/
"""
_OPERATORS = {
    "relation_lt": "<",
    "relation_le": "<=",
    "relation_gt": ">",
    "relation_ge": ">=",
    "relation_eq": "==",
    "relation_ne": "!=",
    "relation_in": "in",
    "addition_add": "+",
    "addition_sub": "-",
    "multiplication_mul": "*",
    "multiplication_div": "/",
    "multiplication_mod": "%",
    "unary_not": "!",
    "unary_neg": "-",
}


@dataclass(frozen=True, slots=True)
class SyntaxNode:
    """
    | `kind` | `value` | `args` |
    |---|---|---|
    | `literal` | The value | |
    | `variable`, `local` | The name. A local is a macro's. | |
    | `index`, `has` | | The container and the key. `a.b` is `a["b"]`. |
    | `function`, `method` | The name | The arguments, with a method's receiver first |
    | `operator` | One of `+ - * / %` | The operands |
    | A macro's name | Its local | What it ranges over, and its expressions |
    | `list`, `dict` | | The items, or keys and values in turn |
    | `?`, `&&`, `||`, `!`, `==`, `in`, `<`, `<=` | | The operands |

    `!=`, `>` and `>=` are written in terms of the others.
    """

    kind: str
    args: tuple["SyntaxNode", ...] = ()
    value: Any = None

    @property
    def is_constant(self) -> bool:
        """Whether it is a literal, or has only literals for arguments."""
        is_name = self.kind in ("variable", "local")
        return not is_name and all(each.kind == "literal" for each in self.args)

    def walk(self) -> Iterator["SyntaxNode"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.args


def literal(value: object) -> SyntaxNode:
    return SyntaxNode("literal", value=value)


def parse(source: str) -> SyntaxNode:
    """Raises ValueError."""
    from lark import UnexpectedInput

    try:
        tree: Any = _parser().parse(source)
    except UnexpectedInput as error:
        raise ValueError(f"this is not valid CEL at character {error.column}") from None
    level, depth = [tree], 0
    while level := [arg for node in level for arg in node.args]:
        if (depth := depth + 1) > _DEEPEST:
            raise ValueError(f"an expression may be nested at most {_DEEPEST} deep")
    assert isinstance(tree, SyntaxNode)
    return tree


def written(node: SyntaxNode) -> str:
    """A name or a chain of fields as in CEL, for a message. Anything else is an ellipsis."""
    match node:
        case SyntaxNode("variable" | "local", _, name):
            return str(name)
        case SyntaxNode("index", (container, SyntaxNode("literal", _, key))):
            is_name = isinstance(key, str) and key.isidentifier()
            return written(container) + (f".{key}" if is_name else f"[{key!r}]")
        case SyntaxNode("function", (argument,), name):
            return f"{name}({written(argument)})"
        case SyntaxNode("method", (receiver,), name):
            return f"{written(receiver)}.{name}()"
    return "…"


@cache
def _parser() -> "Lark":
    from lark import Lark, Transformer, Tree

    # Found and not imported: the rest of that package is slow to load, and unused.
    package = find_spec("celpy")
    assert package
    assert package.origin
    grammar = Path(package.origin).with_name("cel.lark").read_text() + _AMENDMENTS

    class Builder(Transformer[Any, Any]):
        def __default__(self, rule: str, children: list[Any], meta: object) -> object:
            if rule.startswith("__"):  # a repetition, which Lark splices into its parent
                return Tree(rule, children)
            if rule in _OPERATORS:
                return partial(_operation, _OPERATORS[rule], *children)
            build: Callable[..., object] = _RULES.get(rule, _passed_on)
            return build(*children)

    return Lark(
        grammar,
        parser="lalr",
        start="expr",
        priority="invert",
        maybe_placeholders=False,
        transformer=Builder(),
    )


def _passed_on(first: Any, operand: SyntaxNode | None = None) -> Any:
    """For a rule with one child, or with an operation that lacks its last operand."""
    return first(operand) if operand else first


def _operation(symbol: str, *operands: SyntaxNode) -> SyntaxNode:
    match symbol:
        case "!=":
            return SyntaxNode("!", (SyntaxNode("==", operands),))
        case ">" | ">=":
            return SyntaxNode(symbol.replace(">", "<"), operands[::-1])
        case "+" | "-" | "*" | "/" | "%":
            return SyntaxNode("operator", operands, symbol)
    return SyntaxNode(symbol, operands)


def _joined(symbol: str, first: SyntaxNode, second: SyntaxNode | None = None) -> SyntaxNode:
    if not second:
        return first
    return SyntaxNode(symbol, (*first.args, second) if first.kind == symbol else (first, second))


def _literal(token: str) -> SyntaxNode:
    return literal(library().evaluate(str(token)))


def _identifier(name: str) -> SyntaxNode:
    return (
        _literal(name)
        if name in ("true", "false", "null")
        else SyntaxNode("variable", (), str(name))
    )


def _function(name: str, arguments: tuple[SyntaxNode, ...] = ()) -> SyntaxNode:
    if name == "has" and [each.kind for each in arguments] == ["index"]:
        return SyntaxNode("has", arguments[0].args)
    return SyntaxNode("function", arguments, str(name))


def _method(receiver: SyntaxNode, name: str, arguments: tuple[SyntaxNode, ...] = ()) -> SyntaxNode:
    name = "exists_one" if name == "existsOne" else str(name)
    if name in MACROS and len(arguments) in ((2, 3) if name == "map" else (2,)):
        local, *steps = arguments
        return SyntaxNode(name, (receiver, *(_bound(each, local) for each in steps)), local.value)
    return SyntaxNode("method", (receiver, *arguments), name)


def _bound(node: SyntaxNode, local: SyntaxNode) -> SyntaxNode:
    if node == local:
        return replace(node, kind="local")
    return replace(node, args=tuple(_bound(each, local) for each in node.args))


def _unsupported(*_: object) -> SyntaxNode:
    raise ValueError("there are no message types here, and no name begins with a dot")


_RULES: dict[str, Callable[..., object]] = {
    "expr": lambda test, *branches: SyntaxNode("?", (test, *branches)) if branches else test,
    "conditionalor": partial(_joined, "||"),
    "conditionaland": partial(_joined, "&&"),
    "member_dot": lambda container, name: SyntaxNode("index", (container, literal(str(name)))),
    "member_index": lambda container, key: SyntaxNode("index", (container, key)),
    "member_dot_arg": _method,
    "ident_arg": _function,
    "ident": _identifier,
    "literal": _literal,
    "exprlist": lambda *items: items,
    "mapinits": lambda *items: items,
    "list_lit": lambda items=(): SyntaxNode("list", items),
    "map_lit": lambda items=(): SyntaxNode("dict", items),
    "member_object": _unsupported,
    "dot_ident": _unsupported,
    "dot_ident_arg": _unsupported,
}
