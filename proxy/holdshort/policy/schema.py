"""What a policy file may say. A key is listed here only once it is enforced."""

import re
from collections.abc import Callable
from http import HTTPMethod
from typing import Annotated, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    model_validator,
)
from pydantic_core import core_schema

from holdshort.actions.effect import Effect
from holdshort.base.units import parse_duration
from holdshort.policy.complaints import describe, unknown
from holdshort.policy.hosts import HostPattern
from holdshort.policy.paths import PathPattern

DEFAULT_RULE = "default"

_METHOD = re.compile(r"[A-Z][A-Z_-]*")
_MAX_NAME = 100
_MAX_DENIAL = 1000


def _text(key: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f'"{key}" must be text, not {describe(value)}')
    return str(value).strip()


def _parsed(key: str, parse: Callable[[str], object]) -> GetPydanticSchema:
    """Written as text, and kept as what `parse` makes of it."""
    schema = core_schema.no_info_plain_validator_function(
        lambda value: parse(_text(key, value)), json_schema_input_schema=core_schema.str_schema()
    )
    return GetPydanticSchema(lambda _type, _handler: schema)


def _listed(value: object) -> object:
    if value == []:
        raise ValueError("an empty list can never match; leave the key out to match everything")
    return value if isinstance(value, list) else [value]


def _agent(text: str) -> str:
    if "*" in text:
        raise ValueError(f'agent "{text}" can never match: list whole names, or leave the key out')
    return text


def _method(text: str) -> str:
    method = text.upper()
    if not _METHOD.fullmatch(method):
        raise ValueError(f'method "{text}" can never match: write one, or a list like [PUT, POST]')
    if method in ("ANY", "ALL"):
        raise ValueError(f'method "{text}" can never match: leave the key out to match every one')
    # Extension methods such as PROPFIND are welcome, but a slip would switch a rule off.
    if method not in HTTPMethod.__members__ and any(_is_slip(method, m) for m in HTTPMethod):
        raise ValueError(unknown("method", text, HTTPMethod.__members__))
    return method


def _is_slip(word: str, of: str) -> bool:
    """Whether letters were swapped, or one was added or dropped."""
    short, long = sorted((word, str(of)), key=len)
    dropped = (long[:at] + long[at + 1 :] for at in range(len(long)))
    return len(long) - len(short) < 2 and (sorted(short) == sorted(long) or short in dropped)


def _name(text: str) -> str:
    if text.lower() == DEFAULT_RULE:
        raise ValueError(f'"{DEFAULT_RULE}" names the built-in rule; choose another name')
    if len(text) > _MAX_NAME or not text.isprintable():
        raise ValueError(
            f"a rule's name has at most {_MAX_NAME} characters, none of them invisible"
        )
    return text


def _effect(value: object) -> Effect:
    text = _text("effect", value)
    if text.lower() not in Effect:
        raise ValueError(unknown("effect", text, list(Effect)))
    return Effect(text.lower())


def _tier(value: object) -> int:
    if value == "deny":
        raise ValueError('to deny, write "deny:" and what to tell the agent, in place of "tier"')
    if not isinstance(value, str | int) or str(value) not in ("0", "1", "2"):
        raise ValueError(f'"tier" must be 0, 1 or 2, not {describe(value)}')
    return int(value)


def _denial(value: object) -> str:
    if not isinstance(value, str) or value.strip().lower() in ("", "yes", "no", "true", "false"):
        raise ValueError(f'"deny" takes the sentence to tell the agent, not {describe(value)}')
    if len(value) > _MAX_DENIAL:
        raise ValueError(f'"deny" is longer than {_MAX_DENIAL} characters')
    return " ".join(value.split())


def _version(value: object) -> int:
    if not isinstance(value, str | int | float) or str(value) not in ("1", "1.0"):
        raise ValueError(f'"version" must be 1, not {describe(value)}')
    return 1


def _seconds(value: object) -> float:
    if not isinstance(value, str | int | float):
        raise ValueError(f"a duration is written like 25s, 15m or 24h, not {describe(value)}")
    return parse_duration(str(value))


def _lifetime(value: object) -> float:
    if not (seconds := _seconds(value)):
        raise ValueError("a lifetime of zero would let nothing be approved; write one like 1h")
    return seconds


_ONE_OR_MANY = BeforeValidator(_listed, json_schema_input_type=str | list[str])
_Wait = Annotated[float, BeforeValidator(_seconds, json_schema_input_type=str | float)]
_Lifetime = Annotated[float, BeforeValidator(_lifetime, json_schema_input_type=str | float)]
_Agent = Annotated[str, _parsed("agent", _agent)]
_Host = Annotated[HostPattern, _parsed("host", HostPattern.parse)]
_Method = Annotated[str, _parsed("method", _method)]
_Path = Annotated[PathPattern, _parsed("path", PathPattern.parse)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Defaults(Section):
    """Times, written like 25s, 15m or 24h, and kept in seconds."""

    wait: _Wait = Field(25.0, description="How long a client waits before it is told `pending`.")
    expires: _Lifetime = Field(86_400.0, description="How long a hold waits for a decision.")
    approval_valid: _Lifetime = Field(
        3600.0, description="How long an approval can be used, counted from the approval."
    )


class Match(Section):
    """A request must match every key given. Each takes one value, or a list of alternatives."""

    agent: Annotated[tuple[_Agent, ...], _ONE_OR_MANY] = Field((), description="An agent's name.")
    host: Annotated[tuple[_Host, ...], _ONE_OR_MANY] = Field(
        (), description="A name, `*.example.com` or an address. Without a port, every port."
    )
    method: Annotated[tuple[_Method, ...], _ONE_OR_MANY] = Field((), description="An HTTP method.")
    path: Annotated[tuple[_Path, ...], _ONE_OR_MANY] = Field(
        (), description="A path. `{name}` is all or part of a segment; `**` is any number of them."
    )


class Rule(Section):
    name: Annotated[str, _parsed("name", _name)] = Field(
        "", description="Shown in holds, logs and the audit log. Without it, `rule-` and its place."
    )
    match: Match = Field(Match(), description="The requests it applies to. Without it, all.")
    tier: Annotated[int | None, BeforeValidator(_tier)] = Field(
        None, description="0 runs at once, 1 needs approval, 2 also needs a written reason."
    )
    effect: Annotated[Effect | None, BeforeValidator(_effect)] = Field(
        None, description="What it does to the world. A kill of writes spares tier 0 `read` alone."
    )
    deny: Annotated[str | None, BeforeValidator(_denial)] = Field(
        None, description="Refuse without asking anyone, and tell the agent this."
    )

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        if self.deny is not None and self.tier is not None:
            raise ValueError('a rule takes "tier" or "deny", not both')
        return self


class PolicyFile(Section):
    version: Annotated[int, BeforeValidator(_version)] = Field(1, description="Of this format: 1.")
    defaults: Annotated[Defaults, BeforeValidator(lambda v: {} if v is None else v)] = Field(
        Defaults(), description="How long things last."
    )
    rules: Annotated[tuple[Rule, ...], BeforeValidator(lambda v: () if v is None else v)] = Field(
        (), description="Tried in order; the first that matches decides."
    )
