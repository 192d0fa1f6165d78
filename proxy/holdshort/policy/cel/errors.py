class Undecided(Exception):
    """An expression has no sure value for this request. The message quotes none of it."""


class Absent(Undecided):
    """It reads a field that is not there."""

    def __init__(self) -> None:
        super().__init__("it reads a field that the request does not have")


class WrongType(Undecided):
    def __init__(self) -> None:
        super().__init__("a value is not of the type or form that it expects")
