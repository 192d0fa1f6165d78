"""The top-level fields that a GraphQL document would run."""

import math
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graphql import GraphQLError, Lexer, Source, TokenKind, parse
from graphql.language import ast

from holdshort.request.action import Action, Fields
from holdshort.request.effect import Effect
from holdshort.request.formats.ambiguity import collisions
from holdshort.request.formats.limits import check_count, check_depth, check_size
from holdshort.request.lenses.common import doubtful, shown

MAX_TOKENS = 15_000
"""In all the documents of one request."""

_OPENS = (TokenKind.BRACE_L, TokenKind.BRACKET_L, TokenKind.PAREN_L)
_CLOSES = (TokenKind.BRACE_R, TokenKind.BRACKET_R, TokenKind.PAREN_R)
_ABSENT = object()

type _Fragments = dict[str, list[ast.FragmentDefinitionNode]]


class Documents:
    """Reads documents until, together, they pass a limit."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._bytes = self._tokens = self._steps = 0

    def actions(self, text: str, name: str | None, variables: Fields) -> Iterator[Action]:
        try:
            self._measure(text)
            definitions = parse(text, no_location=True).definitions
        except GraphQLError:
            yield doubtful("The GraphQL document does not parse.")
            return
        operations = [each for each in definitions if isinstance(each, ast.OperationDefinitionNode)]
        fragments: _Fragments = {}
        for each in definitions:
            if isinstance(each, ast.FragmentDefinitionNode):
                fragments.setdefault(each.name.value, []).append(each)
        if len(operations) + len(fragments) != len(definitions):
            yield doubtful("The GraphQL document repeats a fragment, or defines a schema.")
        chosen = [op for op in operations if name is None or (op.name and op.name.value == name)]
        if len(chosen) != 1:
            yield doubtful("The GraphQL request does not pick exactly one operation.")
        for operation in chosen or operations:
            yield from self._operation(operation, fragments, variables)

    def _measure(self, text: str) -> None:
        self._bytes += len(text)
        check_size(self._bytes, self._most_bytes)
        lexer, depth = Lexer(Source(text)), 0
        # Token by token, since `advance` would read any number of comments at once.
        token = lexer.token
        while (token := lexer.read_next_token(token.end)).kind is not TokenKind.EOF:
            self._tokens += 1
            check_count(self._tokens, MAX_TOKENS, "GraphQL tokens")
            depth += (token.kind in _OPENS) - (token.kind in _CLOSES)
            check_depth(depth)

    def _operation(
        self, operation: ast.OperationDefinitionNode, fragments: _Fragments, variables: Fields
    ) -> Iterator[Action]:
        kind = operation.operation.value
        defaults = _Values({})
        preset = {
            each.variable.name.value: defaults.of(each.default_value)
            for each in operation.variable_definitions or ()
            if each.default_value
        }
        declared = [each.variable.name.value for each in operation.variable_definitions or ()]
        if len(set(declared)) < len(declared):
            yield doubtful("The GraphQL operation declares a variable twice.")
        known = ChainMap(variables.value, preset)
        fields, is_whole = self._top_level(operation, fragments)
        if not is_whole or not fields:
            yield doubtful("The GraphQL operation has no fields, or uses a missing fragment.")
        for field in fields:
            values, name = _Values(known), field.name.value
            args = values.of_pairs(field.arguments or ())
            ambiguous = variables.ambiguous | defaults.ambiguous | values.ambiguous
            if values.used & variables.ambiguous:
                yield doubtful("A GraphQL variable is given twice.")
            yield Action(
                operation=f"{kind}.{name}",
                args=Fields(args, ambiguous),
                effect=Effect.WRITE if kind == "mutation" else Effect.READ,
                summary=f"Run the {kind} {shown(name)}",
            )

    def _top_level(
        self, operation: ast.OperationDefinitionNode, fragments: _Fragments
    ) -> tuple[list[ast.FieldNode], bool]:
        """As in execution, a fragment is spread once. @skip and @include are not trusted."""
        fields, seen = [], set()
        pending = list(reversed(operation.selection_set.selections))
        while pending:
            self._steps += 1
            check_count(self._steps, MAX_TOKENS, "GraphQL selections")
            node = pending.pop()
            if isinstance(node, ast.FieldNode):
                fields.append(node)
            elif isinstance(node, ast.InlineFragmentNode):
                pending += reversed(node.selection_set.selections)
            elif isinstance(node, ast.FragmentSpreadNode) and node.name.value not in seen:
                seen.add(node.name.value)
                for fragment in fragments.get(node.name.value, ()):
                    pending += reversed(fragment.selection_set.selections)
        return fields, seen <= fragments.keys()


class _Values:
    """Arguments as plain values, noting repeated names and the variables used."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables = variables
        self.ambiguous: set[str] = set()
        self.used: set[str] = set()

    def of_pairs(self, nodes: Sequence[ast.ArgumentNode | ast.ObjectFieldNode]) -> dict[str, Any]:
        self.ambiguous |= collisions([node.name.value for node in nodes])
        pairs = ((node.name.value, self.of(node.value)) for node in nodes)
        return {name: value for name, value in pairs if value is not _ABSENT}

    def of(self, node: ast.ValueNode) -> Any:
        match node:
            case ast.VariableNode():
                self.used.add(node.name.value.lower())
                return self._variables.get(node.name.value, _ABSENT)
            case ast.ObjectValueNode():
                return self.of_pairs(node.fields)
            case ast.ListValueNode():
                return [None if item is _ABSENT else item for item in map(self.of, node.values)]
            case ast.IntValueNode() if len(node.value) < 19:
                return int(node.value)
            case ast.IntValueNode() | ast.FloatValueNode():
                return number if math.isfinite(number := float(node.value)) else node.value
            case ast.StringValueNode() | ast.EnumValueNode() | ast.BooleanValueNode():
                return node.value
        return None
