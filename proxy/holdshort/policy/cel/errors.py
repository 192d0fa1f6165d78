class Undecided(Exception):
    """An expression has no sure value for this request. The message quotes none of it."""


class Absent(Undecided):
    """It reads a field that is not there."""

    def __init__(self) -> None:
        super().__init__("it reads a field that the request does not have")


class Unfit(Undecided):
    """A value does not fit what the expression does with it."""

    place: str | None = None
    """The fields at fault, as the expression spells them. Empty if it has no name for them."""

    def __str__(self) -> str:
        return super().__str__() + (f", at {self.place}" if self.place else "")


class WrongType(Unfit):
    def __init__(self, why: str = "a value is not of the type or form that it expects") -> None:
        super().__init__(why)
