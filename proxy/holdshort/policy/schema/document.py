"""A YAML file read into a pydantic model, with a line number for every problem.

Values are built from the parser's events, so that each limit applies before the work it bounds.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from holdshort.base.errors import HoldshortError
from holdshort.base.text import clip, inert
from holdshort.base.units import format_size
from holdshort.policy.schema.error_messages import Location, message_for

MAX_BYTES = 4 << 20
MAX_DEPTH = 32
MAX_VALUES = 500_000
_MAX_PROBLEMS = 100

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]+)?")


class DocumentProblem(NamedTuple):
    line: int
    """Counted from 1; 0 if it concerns the whole file."""
    message: str


class PolicyError(HoldshortError):
    def __init__(self, source: str, problems: Iterable[DocumentProblem]) -> None:
        self.problems = sorted(set(problems))
        lines = [
            inert(f"{source}{f':{line}' if line else ''}: {clip(message, 400)}")
            for line, message in self.problems[:_MAX_PROBLEMS]
        ]
        if len(self.problems) > _MAX_PROBLEMS:
            lines.append(f"{source}: and {len(self.problems) - _MAX_PROBLEMS} more problems")
        super().__init__("\n".join(lines))


@dataclass(slots=True)
class _Node:
    value: Any
    line: int
    size: int = 1
    """How many values it stands for, once aliases are written out."""
    children: dict[str | int, tuple[int, "_Node"]] = field(default_factory=dict)
    """Each with the line of its key."""


class YamlDocument:
    """Gathers a file's problems, so that one run reports them all."""

    def __init__(self, source: str, content: bytes) -> None:
        self._source = source
        self.problems: list[DocumentProblem] = []
        self._anchors: dict[str, _Node] = {}
        if len(content) > MAX_BYTES:
            raise self._fatal(0, f"the file is larger than {format_size(MAX_BYTES)}")
        self._root = self._parse(self._decode(content))

    @classmethod
    def read(cls, path: Path) -> "YamlDocument":
        try:
            with path.open("rb") as file:
                return cls(str(path), file.read(MAX_BYTES + 1))
        except OSError as error:
            problem = DocumentProblem(0, f"cannot read the file: {error.strerror}")
            raise PolicyError(str(path), [problem]) from error

    def validate[M: BaseModel](self, model: type[M]) -> M | None:
        """None if problems were reported."""
        try:
            return model.model_validate({} if self._root.value is None else self._root.value)
        except ValidationError as invalid:
            for error in invalid.errors(include_url=False):
                self.report(error["loc"], message_for(error, model))
            return None

    def valid_items[M: BaseModel](self, key: str, model: type[M]) -> dict[int, M]:
        """The valid items of a top-level list, by index, to check despite errors elsewhere."""
        items = self._root.children[key][1].value if key in self._root.children else None
        valid = {}
        for place, item in enumerate(items if isinstance(items, list) else ()):
            with suppress(ValidationError):
                valid[place] = model.model_validate(item)
        return valid

    def line(self, location: Location) -> int:
        """Of the value at `location`, or of the nearest one that encloses it."""
        line, node = self._root.line, self._root
        for step in location:
            if step not in node.children:
                break
            line, node = node.children[step]
        return line

    def report(self, location: Location, message: str) -> None:
        self.problems.append(DocumentProblem(self.line(location), message))

    def error(self) -> PolicyError:
        return PolicyError(self._source, self.problems)

    def _fatal(self, line: int, message: str) -> PolicyError:
        return PolicyError(self._source, [*self.problems, DocumentProblem(line, message)])

    def _decode(self, content: bytes) -> str:
        try:
            text = content.decode(json.detect_encoding(content))
        except UnicodeDecodeError as error:
            line, codec = content.count(b"\n", 0, error.start) + 1, error.encoding.upper()
            raise self._fatal(line, f"this is not {codec} text; save it as UTF-8") from None
        return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    def _parse(self, text: str) -> _Node:
        stream = YAML(typ="safe", pure=True).parse(text)
        try:
            roots = [
                self._node(next(stream), stream, 0)
                for event in stream
                if isinstance(event, events.DocumentStartEvent)
            ]
        except MarkedYAMLError as error:
            line = min(error.problem_mark.line, text.rstrip().count("\n")) + 1
            raise self._fatal(line, _syntax_message(error, text.split("\n")[:line])) from None
        except ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise self._fatal(line, f"remove the character U+{error.character:04X}") from None
        except (AssertionError, ValueError, OverflowError) as error:
            # How the parser refuses an unknown %YAML version, or an escape beyond Unicode.
            raise self._fatal(0, f"this is not valid YAML: {error}") from None
        roots = [root for root in roots if root.value is not None]
        if len(roots) > 1:
            raise self._fatal(roots[1].line, "a second YAML document starts here; join the two")
        return roots[0] if roots else _Node(None, 1)

    def _node(self, event: Any, stream: Iterator[Any], depth: int) -> _Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                hint = 'put a value that starts with "*" in quotes'
                raise self._fatal(line, f'"*{event.anchor}" names no earlier anchor; {hint}')
            return self._anchors[event.anchor]
        if depth > MAX_DEPTH:
            raise self._fatal(line, f"values are nested more than {MAX_DEPTH} deep")
        if event.tag:
            raise self._fatal(
                line, 'YAML tags are not supported; quote a value that starts with "!"'
            )
        if isinstance(event, events.ScalarEvent):
            text = unicodedata.normalize("NFC", event.value)
            node = _Node(text if event.style else _plain(text), line)
        else:
            node = _Node({} if isinstance(event, events.MappingStartEvent) else [], line)
            self._fill(node, stream, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _fill(self, node: _Node, stream: Iterator[Any], depth: int) -> None:
        while not isinstance(event := next(stream), events.CollectionEndEvent):
            line = event.start_mark.line + 1
            child = self._node(event, stream, depth)
            if isinstance(node.value, list):
                node.children[len(node.value)] = line, child
                node.value.append(child.value)
            elif isinstance(child.value, dict | list):
                raise self._fatal(line, 'put a value that holds "{" or "[" in quotes')
            else:
                key, child = str(child.value), self._node(next(stream), stream, depth)
                if key in node.children:
                    message = f'repeated key "{key}"; it is also on line {node.children[key][0]}'
                    self.problems.append(DocumentProblem(line, message))
                node.children[key] = line, child
                node.value[key] = child.value
            node.size += child.size
            if node.size > MAX_VALUES:
                raise self._fatal(line, f"more than {MAX_VALUES:,} values, counting aliases")
        if "<<" in node.children:
            self._merge(node)

    def _merge(self, node: _Node) -> None:
        line, merged = node.children.pop("<<")
        is_list = isinstance(node.value.pop("<<"), list)
        for source in [child for _, child in merged.children.values()] if is_list else [merged]:
            if not isinstance(source.value, dict):
                raise self._fatal(line, '"<<" takes a mapping, or a list of them')
            node.value = source.value | node.value
            node.children = source.children | node.children


def _plain(text: str) -> object:
    """Only what JSON would type is typed: `no`, `007` and `2025-01-01` stay text."""
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return _WORDS.get(text.lower(), text)


def _syntax_message(error: MarkedYAMLError, lines: list[str]) -> str:
    """`lines` end with the one at fault."""
    message = f"this is not valid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line != error.problem_mark.line:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    if "\t" in lines[-1]:
        return f"{message}; use spaces, not tabs"
    if any("\xa0" in each for each in lines[-2:]):
        return f"{message}; replace the no-break space on or above this line with a plain one"
    if "/{" in lines[-1]:
        return f'{message}; put a path that holds "{{" in quotes'
    return message
