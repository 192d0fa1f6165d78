"""Exit codes. Scripts depend on them, and docs/cli.md lists them."""

from enum import IntEnum

from holdshort.base.errors import HoldshortError


class Exit(IntEnum):
    FAILED = 1
    USAGE = 2
    UNREACHABLE = 3
    NOT_ALLOWED = 4
    NOT_FOUND = 5
    CONFLICT = 6
    KILL_NOT_RECORDED = 7
    KILL_NOT_CONFIRMED = 8
    KILL_MATCHES_NOTHING = 9
    # These three are as a shell's.
    CANNOT_EXECUTE = 126
    COMMAND_NOT_FOUND = 127
    PIPE_CLOSED = 141


class Failure(HoldshortError):
    """An error with an exit code of its own. Any other HoldshortError exits with FAILED."""

    def __init__(self, code: Exit, message: str) -> None:
        super().__init__(message)
        self.code = code
