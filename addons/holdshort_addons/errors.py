"""The two ways in which an exchange ends early. Neither ever quotes a request."""

from holdshort.gate.refusal import Status, not_sent


class Broken(Exception):
    """A connection or a stream failed. The message is a whole sentence."""


class Refused(Exception):
    """The proxy itself turns a request away. `cause` is one or more whole sentences."""

    def __init__(self, cause: str, *, code: int = 400, status: Status = Status.ERROR) -> None:
        super().__init__(cause)
        self.refusal = not_sent(status, cause, code=code)


def denied(cause: str) -> Refused:
    return Refused(cause, code=403, status=Status.DENIED)
