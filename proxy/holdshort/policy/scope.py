"""The values that an expression sees, and whether the origin is sure to see the same."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from holdshort.actions.action import Action, Fields
from holdshort.actions.credential_names import is_credential_name
from holdshort.actions.encoding import Unreadable
from holdshort.actions.parsed import Parsed
from holdshort.actions.redaction import REDACTED
from holdshort.policy.expression import Expression, Undecided
from holdshort.policy.hints import Hints
from holdshort.policy.paths import Parameters
from holdshort.policy.readings import Segments, fold

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_AMBIGUOUS = "a field that it reads is repeated, or spelt in another letter case"


@dataclass(slots=True)
class Scope:
    parsed: Parsed
    agent: str
    method: str
    segments: Segments
    action: Action
    hints: Hints
    secret_names: Collection[str]
    lens: str | None = None

    def evaluate(self, expression: Expression, captured: Parameters) -> Any:
        """Raises Undecided rather than trust a value that the origin might read otherwise."""
        return expression.evaluate(self._values(expression, captured))

    def show(self, expression: Expression, captured: Parameters, *, sure: bool = True) -> Any:
        """With credentials taken out first: once cut short or reworded, none can be recognised."""
        values = self._values(expression, captured, sure=sure)
        for name, value in values.items():
            if name in captured:
                values[name] = self._masked(value, is_secret=name.lower() in self.secret_names)
            elif name == "path":
                for key, text in captured.items():
                    if key.lower() in self.secret_names:
                        values[name] = str(values[name]).replace(text, REDACTED.decode())
            else:
                values[name] = self._masked(value, envelope=name in ("headers", "query"))
        return expression.evaluate(values)

    def _masked(self, value: object, *, is_secret: bool = False, envelope: bool = False) -> object:
        if isinstance(value, Mapping):
            return {
                key: self._masked(
                    each, is_secret=is_secret or self._names_a_secret(key, envelope=envelope)
                )
                for key, each in value.items()
            }
        if isinstance(value, list):
            return [self._masked(each, is_secret=is_secret) for each in value]
        return REDACTED.decode() if is_secret and not isinstance(value, bool | None) else value

    def _names_a_secret(self, name: str, *, envelope: bool) -> bool:
        raw = name.encode(errors="replace")
        return name.lower() in self.secret_names or is_credential_name(raw, envelope=envelope)

    def _values(
        self, expression: Expression, captured: Parameters, *, sure: bool = True
    ) -> dict[str, object]:
        values: dict[str, object] = {}
        for name in expression.variables:
            if name in captured:
                values[name] = _sure_text(captured[name], expression)
            elif name == "path":
                values[name] = _sure_text("/" + "/".join(self.segments), expression)
            elif name in ("body", "query", "params", "args", "headers"):
                values[name] = (
                    self._sure_fields(name, expression) if sure else self._fields(name).value
                )
            else:
                values[name] = self._plain(name)
        return values

    def _plain(self, name: str) -> object:
        match name:
            case "agent":
                return self.agent
            case "method":
                return self.method
            case "host":
                return self.parsed.request.host
            case "body_size":
                return self.parsed.request.body_size
            case "operation" | "tool" | "hints" if self.action.doubt and self._is_large:
                raise Undecided("the body is too large to read")
            case "operation":
                return self.action.operation or ""
            case "tool":
                return self.action.tool or ""
            case "hints":
                return self.hints._asdict()
        raise Undecided(f'this path has no "{name}"')

    @property
    def _is_large(self) -> bool:
        return self.parsed.request.large_body is not None

    def _sure_fields(self, name: str, expression: Expression) -> object:
        fields, chains = self._fields(name), expression.selections[name]
        if fields.problem:
            raise Undecided(fields.problem.rstrip(".")[:1].lower() + fields.problem.rstrip(".")[1:])
        if () in chains:
            # It may select by bracket or with `in`, which shows only as a string.
            chains |= {(literal,) for literal in expression.literals}
        if fields.ambiguous & expression.words or any(_respelt(fields.value, c) for c in chains):
            raise Undecided(_AMBIGUOUS)
        # In CEL, "true" == true is simply false, which would let a form slip past a denial.
        for chain, kinds in expression.comparisons.get(name, ()):
            found = _at(fields.value, chain)
            if found is not None and type(found) not in kinds:
                raise Undecided("it compares a field with a value of another type")
        wanted = {chain[0] for chain in chains if chain}
        # Many frameworks merge the query with the body.
        twin = self._twin(name)
        if isinstance(twin, Mapping) and {*map(str.lower, wanted)} & {*map(str.lower, twin)}:
            raise Undecided("a field that it reads could come from the query or from the body")
        if () in chains or not isinstance(fields.value, Mapping):
            return fields.value
        # The rest of a large body would only cost time to convert.
        return {key: fields.value[key] for key in wanted if key in fields.value}

    def _fields(self, name: str) -> Fields:
        if name == "args":
            if self.action.doubt:
                raise Undecided("the action's arguments are in doubt")
            return self.action.args
        if name == "headers":
            return self.parsed.once(_headers)
        try:
            fields: Fields = getattr(self.parsed, name)
        except Unreadable:
            raise Undecided("the request is past a limit of what can be read") from None
        return fields

    def _twin(self, name: str) -> object:
        if name == "body" and self.parsed.request.query:
            return self._fields("query").value
        if name == "query" and has_fields(self.parsed.media_type):
            return self._fields("body").value
        return None


def has_fields(media_type: str) -> bool:
    """Whether frameworks merge a body of this type into a request's parameters."""
    return media_type in _FORMS or media_type.endswith(("/json", "+json"))


def _headers(parsed: Parsed) -> Fields:
    values: dict[str, list[str]] = {}
    for name, value in parsed.request.headers:
        values.setdefault(name.lower(), []).append(value)
    repeated = frozenset(name for name, each in values.items() if len(each) > 1)
    return Fields({name: ", ".join(each) for name, each in values.items()}, repeated)


def _sure_text(text: str, expression: Expression) -> str:
    folded = fold(text)
    if not expression.folds_case and any(
        each not in text and fold(each) in folded for each in expression.literals
    ):
        raise Undecided("the path differs from what it looks for only in letter case")
    return text


def _respelt(value: object, chain: tuple[str, ...]) -> bool:
    """Whether a field on the way has a twin in another letter case, which some origins accept."""
    for name in chain:
        if not isinstance(value, Mapping):
            return False
        folded = fold(name)
        if any(key != name and fold(key) == folded for key in value):
            return True
        value = value.get(name)
    return False


def _at(value: object, chain: tuple[str, ...]) -> object:
    for name in chain:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value
