"""An expression's syntax tree.

The library that runs CEL does not show its own tree, so cel-python's grammar makes this one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from holdshort.policy.functions import library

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
class Node:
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
    args: tuple["Node", ...] = ()
    value: Any = None

    @property
    def is_constant(self) -> bool:
        """Whether it is a literal, or has only literals for arguments."""
        is_name = self.kind in ("variable", "local")
        return not is_name and all(each.kind == "literal" for each in self.args)

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.args


def literal(value: object) -> Node:
    return Node("literal", value=value)


def parse(source: str) -> Node:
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
    assert isinstance(tree, Node)
    return tree


def written(node: Node) -> str:
    """A name or a chain of fields as in CEL, for a message. Anything else is an ellipsis."""
    match node:
        case Node("variable" | "local", _, name):
            return str(name)
        case Node("index", (container, Node("literal", _, key))):
            is_name = isinstance(key, str) and key.isidentifier()
            return written(container) + (f".{key}" if is_name else f"[{key!r}]")
        case Node("function", (argument,), name):
            return f"{name}({written(argument)})"
        case Node("method", (receiver,), name):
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


def _passed_on(first: Any, operand: Node | None = None) -> Any:
    """For a rule with one child, or with an operation that lacks its last operand."""
    return first(operand) if operand else first


def _operation(symbol: str, *operands: Node) -> Node:
    match symbol:
        case "!=":
            return Node("!", (Node("==", operands),))
        case ">" | ">=":
            return Node(symbol.replace(">", "<"), operands[::-1])
        case "+" | "-" | "*" | "/" | "%":
            return Node("operator", operands, symbol)
    return Node(symbol, operands)


def _joined(symbol: str, first: Node, second: Node | None = None) -> Node:
    if not second:
        return first
    return Node(symbol, (*first.args, second) if first.kind == symbol else (first, second))


def _literal(token: str) -> Node:
    return literal(library().evaluate(str(token)))


def _identifier(name: str) -> Node:
    return _literal(name) if name in ("true", "false", "null") else Node("variable", (), str(name))


def _function(name: str, arguments: tuple[Node, ...] = ()) -> Node:
    if name == "has" and [each.kind for each in arguments] == ["index"]:
        return Node("has", arguments[0].args)
    return Node("function", arguments, str(name))


def _method(receiver: Node, name: str, arguments: tuple[Node, ...] = ()) -> Node:
    name = "exists_one" if name == "existsOne" else str(name)
    if name in MACROS and len(arguments) in ((2, 3) if name == "map" else (2,)):
        local, *steps = arguments
        return Node(name, (receiver, *(_bound(each, local) for each in steps)), local.value)
    return Node("method", (receiver, *arguments), name)


def _bound(node: Node, local: Node) -> Node:
    if node == local:
        return replace(node, kind="local")
    return replace(node, args=tuple(_bound(each, local) for each in node.args))


def _unsupported(*_: object) -> Node:
    raise ValueError("there are no message types here, and no name begins with a dot")


_RULES: dict[str, Callable[..., object]] = {
    "expr": lambda test, *branches: Node("?", (test, *branches)) if branches else test,
    "conditionalor": partial(_joined, "||"),
    "conditionaland": partial(_joined, "&&"),
    "member_dot": lambda container, name: Node("index", (container, literal(str(name)))),
    "member_index": lambda container, key: Node("index", (container, key)),
    "member_dot_arg": _method,
    "ident_arg": _function,
    "ident": _identifier,
    "literal": _literal,
    "exprlist": lambda *items: items,
    "mapinits": lambda *items: items,
    "list_lit": lambda items=(): Node("list", items),
    "map_lit": lambda items=(): Node("dict", items),
    "member_object": _unsupported,
    "dot_ident": _unsupported,
    "dot_ident_arg": _unsupported,
}
