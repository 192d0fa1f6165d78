"""The `varies` key of a rule or a pack."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated

from pydantic import Field

from holdshort.policy.patterns.hosts import HostPattern
from holdshort.policy.schema.section import ANY_NUMBER, Section, parsed
from holdshort.request.fingerprint.varies import NOTHING, Varies
from holdshort.request.redaction.credential_fields import is_credential_name

_ESSENTIAL_HEADERS = ("host", "content-type", "content-encoding")


def _header(name: str) -> str:
    if name.lower() in _ESSENTIAL_HEADERS or is_credential_name(name.encode()):
        raise ValueError(f'header "{name}" cannot vary: it decides what a request does')
    return name.lower()


def _issuer(text: str) -> str:
    host = HostPattern.parse(text)
    if "*" in host.name:
        raise ValueError(f'issuer "{text}" must be one host, such as auth.example.com')
    name = f"[{host.name}]" if ":" in host.name else host.name
    return name if host.port in (None, 443) else f"{name}:{host.port}"


class Varying(Section):
    """List only what the API does not act on: an approval covers any value of it."""

    headers: Annotated[tuple[Annotated[str, parsed("headers", _header)], ...], ANY_NUMBER] = Field(
        (), description="Headers that differ between tries."
    )
    fields: Annotated[tuple[Annotated[str, parsed("fields", str)], ...], ANY_NUMBER] = Field(
        (),
        description="Query parameters and top-level form or JSON fields that differ between tries.",
    )
    issuers: Annotated[tuple[Annotated[str, parsed("issuers", _issuer)], ...], ANY_NUMBER] = Field(
        (),
        description="Other hosts that issue this API's tokens, so that a refresh changes nothing.",
    )

    unordered: Annotated[tuple[Annotated[str, parsed("unordered", str)], ...], ANY_NUMBER] = Field(
        (), description="Lists at the top of a JSON body, in which the order means nothing."
    )

    def added_to(self, varies: Varies) -> Varies:
        return varies | self._own

    @cached_property
    def _own(self) -> Varies:
        listed = (self.headers, self.fields, self.issuers)
        if not (any(listed) or self.unordered):
            return NOTHING
        return replace(Varies(*map(frozenset, listed)), unordered=frozenset(self.unordered))
