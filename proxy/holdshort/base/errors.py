class HoldshortError(Exception):
    """A failure whose message is written for a person: what is wrong, where, and what to do."""
