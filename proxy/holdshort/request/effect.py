from enum import StrEnum


class Effect(StrEnum):
    """What an action does to the world."""

    READ = "read"
    WRITE = "write"
    SEND = "send"
    DESTROY = "destroy"
    PAY = "pay"
    GRANT = "grant"
    CONFIG = "config"
    EXPOSE = "expose"
