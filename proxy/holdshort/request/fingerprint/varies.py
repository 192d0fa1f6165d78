"""What the policy says may change between two calls that are the same request."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Varies:
    headers: frozenset[str] = frozenset()
    """In lower case."""
    fields: frozenset[str] = frozenset()
    """Of the query, and at the top of a form or a JSON body."""
    issuers: frozenset[str] = frozenset()
    """The hosts, besides its own, that may say which tokens are one credential."""
    lenses: frozenset[str] = frozenset()
    """Those bound by the policy. A lens that only recognised the request is not trusted."""
    unordered: frozenset[str] = frozenset()
    """Lists at the top of a JSON body."""

    def __or__(self, other: "Varies") -> "Varies":
        if self is NOTHING or other is NOTHING:
            return other if self is NOTHING else self
        return Varies(
            self.headers | other.headers,
            self.fields | other.fields,
            self.issuers | other.issuers,
            self.lenses | other.lenses,
            self.unordered | other.unordered,
        )

    def __and__(self, other: "Varies") -> "Varies":
        if self is other:
            return self
        return Varies(
            self.headers & other.headers,
            self.fields & other.fields,
            self.issuers & other.issuers,
            self.lenses & other.lenses,
            self.unordered & other.unordered,
        )


NOTHING = Varies()
