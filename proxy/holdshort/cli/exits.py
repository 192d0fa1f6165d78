"""Exit codes. Scripts depend on them, and docs/reference.md is generated from them."""

from enum import IntEnum

from holdshort.base.errors import HoldshortError


class Exit(IntEnum):
    FAILED = 1
    """Any failure not listed below, such as a broken audit chain."""
    USAGE = 2
    """A wrong argument, a missing reason, or an answer that does not fit its form."""
    UNREACHABLE = 3
    """No answer from Holdshort. The error says whether the request may have taken effect."""
    NOT_ALLOWED = 4
    """No token, a wrong one, or a role or group without the right."""
    NOT_FOUND = 5
    """No such hold, kill, store or input file."""
    CONFLICT = 6
    """The hold cannot take this decision: it is already decided or under a kill, for example."""
    KILL_NOT_RECORDED = 7
    """The kill is in force on this node, but a restart would lose it, or its fleet lacks it."""
    KILL_NOT_CONFIRMED = 8
    """The kill is recorded, but a node has not confirmed it, or something could not be cut."""
    KILL_MATCHES_NOTHING = 9
    """The kill is set, but its `--agent` or `--rule` matches nothing known."""
    # The rest are as a shell's.
    CANNOT_EXECUTE = 126
    """`exec` could not run the command."""
    COMMAND_NOT_FOUND = 127
    """`exec` could not find the command."""
    INTERRUPTED = 130
    """Interrupted by Ctrl-C."""
    PIPE_CLOSED = 141
    """The reader of standard output went away."""


class Failure(HoldshortError):
    """An error with an exit code of its own. Any other HoldshortError exits with FAILED."""

    def __init__(self, code: Exit, message: str) -> None:
        super().__init__(message)
        self.code = code
