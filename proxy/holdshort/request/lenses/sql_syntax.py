"""SQL as words and trees, by way of sqlglot.

The origin's dialect is unknown, and dialects disagree on where a string or a comment ends. So text
with any such mark is split into words once for each of them.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import re2
from sqlglot import Dialect, exp
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.limits import check_count, check_depth

# Its warnings quote the statement.
logging.getLogger("sqlglot").disabled = True

MAX_WORDS = 10_000
MAX_STEPS = 15_000
"""Tokens read and nodes built, in every attempt at the SQL of one request."""

DIALECTS = ("postgres", "mysql", "sqlite", "tsql", "bigquery", "snowflake", "clickhouse")

_DISPUTED = ("\\", "#", "$", "`", "[", "{", "--", "/*", "//", "'''", '"""')
# MySQL runs what is in /*! */, and takes -- for a comment only before a space.
_MYSQL_CODE = re2.compile(r"(?s)(/\*M?!\d*)(.*?)\*/")
_MYSQL_MINUS = re2.compile(r"(--+)([^\s-])")
_BARE_WORD = re2.compile(r"[A-Za-z_]\w*")
_STEPS_TO_START = 5


class Word(NamedTuple):
    key: str
    """Upper case if bare. `"` for any quoted name, and `'` for any literal."""
    start: int
    end: int


class Split(NamedTuple):
    dialect: str
    text: str
    statements: list[list[Word]]
    is_whole: bool


def splits(text: str) -> Iterator[Split]:
    """Each different way in which a dialect divides the text."""
    seen: list[list[list[int]]] = []
    for name in DIALECTS if any(mark in text for mark in _DISPUTED) else DIALECTS[:1]:
        split = _split(_as_mysql_runs_it(text) if name == "mysql" else text, name)
        shape = [[word.end for word in words] for words in split.statements]
        if not split.is_whole or shape not in seen:
            yield split
        if split.is_whole:
            seen.append(shape)


def _as_mysql_runs_it(text: str) -> str:
    """Of the same length, so that offsets mean the same in every dialect."""
    if "!" in text:
        text = _MYSQL_CODE.sub(lambda found: f"{' ' * len(found[1])}{found[2]}  ", text)
    if "--" in text:
        text = _MYSQL_MINUS.sub(lambda found: "-".ljust(len(found[1])) + found[2], text)
    return text


def _split(text: str, dialect: str) -> Split:
    tokenizer, is_whole = Dialect.get_or_raise(dialect).tokenizer(), True
    try:
        tokens = tokenizer.tokenize(text)
    except (TokenError, RecursionError):
        # The statements before the error may still run.
        tokens, is_whole = tokenizer.tokens, False
    check_count(len(tokens), MAX_WORDS, "SQL tokens")
    statements: list[list[Word]] = [[]]
    depth, after_command = 0, False
    for token in tokens:
        if token.token_type is TokenType.SEMICOLON:
            statements.append([])
        elif after_command and token.token_type is TokenType.STRING:
            # sqlglot leaves whatever follows EXPLAIN, EXECUTE or the like in one piece.
            found = _BARE_WORD.findall(token.text)
            statements[-1] += (Word(word.upper(), token.start, token.end + 1) for word in found)
        else:
            statements[-1].append(word := Word(_key(token), token.start, token.end + 1))
            depth = max(depth + (word.key in ("(", "[", "{")) - (word.key in (")", "]", "}")), 0)
            check_depth(depth)
        after_command = token.token_type in tokenizer.COMMANDS
    return Split(dialect, text, [words for words in statements if words], is_whole)


def _key(token: Token) -> str:
    if token.token_type is TokenType.IDENTIFIER:
        return '"'
    if token.token_type.name.endswith(("STRING", "NUMBER")):
        return "'"
    return token.text.upper()


class Parser:
    """Parses until its allowance is spent, since sqlglot can backtrack at great length."""

    def __init__(self) -> None:
        self._steps = 0

    def tree(self, text: str, dialect: str) -> Any:
        """The one statement in `text`, or None. Raises Unreadable."""
        reader, trees = Dialect.get_or_raise(dialect), []
        # Given odd text, sqlglot raises more than its own errors.
        with suppress(Exception):
            tokens = reader.tokenize(text)
            self._steps += len(tokens) + _STEPS_TO_START
            parser = reader.parser(max_nodes=max(MAX_STEPS - self._steps, 0))
            try:
                trees = parser.parse(tokens, text)
            finally:
                self._steps += parser._node_count
        if self._steps > MAX_STEPS:
            raise Unreadable("The SQL takes too many steps to parse.")
        return trees[0] if len(trees) == 1 else None

    def restricts(self, condition: str, dialect: str) -> bool | None:
        """Whether a WHERE clause can leave a row out. None if it does not parse."""
        tree = self.tree(f"SELECT 1 WHERE {condition}", dialect)
        if not isinstance(tree, exp.Select) or not (where := tree.args.get("where")):
            return None
        try:
            return _can_be(False, where.this)
        except RecursionError:
            return None


def is_statement(tree: Any) -> bool:
    kinds = (exp.Query, exp.DML, exp.Drop, exp.TruncateTable, exp.Alter, exp.Grant, exp.Revoke)
    return isinstance(tree, kinds)


def is_plain_query(tree: Any) -> bool:
    writes = (exp.Into, exp.Lock, exp.DML, exp.DDL, exp.Command, exp.NextValueFor)
    return isinstance(tree, exp.Query) and not tree.find(*writes)


def _can_be(outcome: bool, node: Any) -> bool:
    """Whether the outcome can come about through what a row holds."""
    node = node.unnest() if isinstance(node, exp.Paren) else node
    if isinstance(node, exp.Not):
        return _can_be(not outcome, node.this)
    if isinstance(node, exp.And | exp.Or):
        needs = all if isinstance(node, exp.And) == outcome else any
        return needs(_can_be(outcome, each) for each in node.flatten())
    if isinstance(node, exp.Exists) or not node.find(exp.Column):
        return _is_correlated(node)
    if isinstance(node, exp.Binary):
        left, right = node.left.unnest(), node.right.unnest()
        if isinstance(node, exp.Is) and isinstance(right, exp.Null):
            # IS NOT NULL is the usual way past a guard that demands a WHERE.
            return outcome == bool(node.args.get("negate"))
        if isinstance(node, exp.Like | exp.ILike) and right.is_string:
            return bool(right.name.strip("%")) or not right.name
        return bool(left != right)
    return True


def _is_correlated(node: Any) -> bool:
    return any(column.table for column in node.find_all(exp.Column))
