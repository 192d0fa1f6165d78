"""Reads a person's name and groups from a provider's verified claims."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from holdshort.audit import chain
from holdshort.auth.accounts import NoAccess
from holdshort.auth.oidc.errors import InvalidSignin
from holdshort.base.people import LONGEST_NAME, NAME_PUNCTUATION, is_name
from holdshort.policy.schema.signin import Signin

_LONGEST_SUBJECT = 255


@dataclass(frozen=True, slots=True)
class Claims:
    signin: Signin
    values: Mapping[str, Any]

    @property
    def subject(self) -> str:
        subject: str = self.values["sub"]
        if len(subject) > _LONGEST_SUBJECT or not subject.isprintable():
            raise InvalidSignin("That JWT has a bad sub.")
        return subject

    @property
    def issued_at(self) -> float:
        return float(self.values["iat"])

    @property
    def lists_groups(self) -> bool:
        return self._find(self.signin.groups_claim) is not None

    @property
    def gives_a_name(self) -> bool:
        return self._find(self.signin.name_claim) is not None

    @property
    def groups(self) -> frozenset[str]:
        """Only those that the policy names."""
        found = self._find(self.signin.groups_claim)
        listed = found if isinstance(found, list) else [found]
        return self.signin.known_groups & {each for each in listed if isinstance(each, str)}

    def person(self) -> str:
        """Raises NoAccess."""
        claim = self.signin.name_claim
        name = self._find(claim)
        if not isinstance(name, str):
            raise NoAccess(f'The provider sent no "{claim}" claim, which is what names you here.')
        if claim == "email" and self.values.get("email_verified") not in (True, "true"):
            raise NoAccess("The provider has not verified your email, so it cannot name you here.")
        if not is_name(name) or name.casefold() == chain.SYSTEM:
            raise NoAccess(
                f'Your "{claim}" claim cannot name a person here. That takes up to {LONGEST_NAME} '
                f'letters, digits and {NAME_PUNCTUATION.strip()}, and is not "{chain.SYSTEM}".'
            )
        return name

    def no_role(self) -> NoAccess:
        claim = self.signin.groups_claim
        if self.lists_groups:
            why = f'none of the groups in your "{claim}" claim has a role in the policy'
        else:
            why = f'it sent no "{claim}" claim, so you have no role'
        return NoAccess(
            f"The provider knows you, but {why}. Ask whoever runs Holdshort for access."
        )

    def _find(self, claim: str) -> object:
        # A claim's own name may have dots, as a URL does.
        if claim in self.values:
            return self.values[claim]
        found: object = self.values
        for step in claim.split("."):
            found = found.get(step) if isinstance(found, Mapping) else None
        return found
