"""Roles, and the rights that each has."""

from dataclasses import dataclass
from enum import StrEnum


class Right(StrEnum):
    """Each value finishes the sentence "This role may …"."""

    READ_STATUS = "read the status"
    READ_HOLDS = "read holds"
    READ_AUDIT = "read the audit log"
    DECIDE = "decide holds"
    KILL = "kill"
    RESUME = "resume"
    PLANT_CANARIES = "plant canaries"


class Role(StrEnum):
    APPROVER = "approver"
    OPERATOR = "operator"
    AUDITOR = "auditor"
    AGENT = "agent"
    ADMIN = "admin"


_READER = frozenset({Right.READ_STATUS, Right.READ_HOLDS})
RIGHTS: dict[Role, frozenset[Right]] = {
    Role.APPROVER: _READER | {Right.DECIDE, Right.KILL},
    Role.OPERATOR: _READER | {Right.KILL, Right.RESUME},
    Role.AUDITOR: _READER | {Right.READ_AUDIT},
    Role.AGENT: frozenset(),
    Role.ADMIN: frozenset(Right),
}


def roles_with(right: Right) -> list[Role]:
    return [role for role, rights in RIGHTS.items() if right in rights]


@dataclass(frozen=True, slots=True)
class Principal:
    """Someone who has signed in, by whatever means."""

    person: str
    role: Role
    groups: tuple[str, ...]
    further_roles: tuple[Role, ...] = ()
    """A token has one role. A provider's groups may give several."""

    @property
    def roles(self) -> tuple[Role, ...]:
        return self.role, *self.further_roles

    def may(self, right: Right) -> bool:
        return any(right in RIGHTS[role] for role in self.roles)
