from holdshort.base.errors import HoldshortError


class NotFound(HoldshortError):
    """No such hold or kill."""


class Conflict(HoldshortError):
    """It cannot be done in the present state."""


class ReasonRequired(HoldshortError):
    pass
