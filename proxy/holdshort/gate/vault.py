"""The real secrets behind a policy's placeholders. They are read for each use, and never kept."""

from holdshort.base.errors import HoldshortError
from holdshort.base.secret_sources import read_secret
from holdshort.policy.credentials import Credential
from holdshort.policy.policy import Policy


class MissingSecret(HoldshortError):
    """The message is for the operator."""

    def __init__(self, entry: Credential, why: str) -> None:
        super().__init__(f'The credential "{entry.name}" cannot be used: {why}.')
        self.for_agent = f'The secret of credential "{entry.name}" is missing. Tell the operator.'


def check(policy: Policy) -> None:
    """Raises MissingSecret."""
    for entry in policy.written.credentials:
        secret_of(entry, policy)


def secret_of(entry: Credential, policy: Policy) -> str:
    """Raises MissingSecret."""
    try:
        return read_secret(policy.folder, entry.file, entry.env)
    except ValueError as error:
        raise MissingSecret(entry, str(error)) from None
