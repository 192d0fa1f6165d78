from holdshort.base.errors import HoldshortError


class NotFound(HoldshortError):
    """No such hold or kill."""


class Conflict(HoldshortError):
    """It cannot be done in the present state."""


class NotAllowed(HoldshortError):
    """It is for someone else to do."""


class Ungrantable(HoldshortError):
    """No grant can cover that."""


class BadSuggestion(HoldshortError):
    """It cannot stand for the hold's body."""


class ReasonRequired(HoldshortError):
    pass
