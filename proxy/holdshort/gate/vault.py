"""The real secrets behind a policy's placeholders. They are read for each use, and never kept."""

import os
from pathlib import Path

from holdshort.base.errors import HoldshortError
from holdshort.policy.credentials import Credential
from holdshort.policy.policy import Policy

# A shorter one would be masked in answers wherever it occurred by chance.
_SHORTEST = 8
_LONGEST = 16 << 10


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
    if entry.file:
        file = policy.sources[0].parent / entry.file
        place, secret = f"the file {file}", _read(entry, file)
    else:
        place, secret = f"the variable {entry.env}", os.environ.get(entry.env or "", "").strip()
    if not secret:
        raise MissingSecret(entry, f"{place} is missing or empty")
    if not (_SHORTEST <= len(secret) <= _LONGEST and secret.isascii() and secret.isprintable()):
        wanted = f"one line of {_SHORTEST} to {_LONGEST:,} ASCII characters"
        raise MissingSecret(entry, f"{place} does not hold {wanted}")
    return secret


def _read(entry: Credential, file: Path) -> str:
    try:
        if not file.is_file():  # a pipe would block
            return ""
        with file.open("rb") as opened:
            return opened.read(2 * _LONGEST).strip().decode("latin-1")
    except OSError as error:
        raise MissingSecret(entry, f"the file {file} cannot be read ({error.strerror})") from None
