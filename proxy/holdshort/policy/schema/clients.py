"""The `clients` key of a pack: how long a program can wait for a decision."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from holdshort.policy.schema.section import ONE_OR_MANY, Lifetime, Section, Wait, parsed


def _unquoted(value: object) -> object:
    return int(value) if value in ("429", "503") else value


class ClientProgram(Section):
    """It applies on every host. A User-Agent can change how long a call waits, and no more."""

    user_agent: Annotated[tuple[Annotated[str, parsed("user_agent", str)], ...], ONE_OR_MANY] = (
        Field(description="Text that its User-Agent contains, in this letter case.")
    )
    wait: Wait | None = Field(
        None, description="How long it waits, unless the operator or the agent sets a wait."
    )
    timeout: Lifetime | None = Field(None, description="When it gives up on one try.")
    retries_on: Annotated[Literal[429, 503] | None, BeforeValidator(_unquoted)] = Field(
        None, description="A status that makes it try again by itself."
    )

    def matches(self, user_agent: str) -> bool:
        return any(text in user_agent for text in self.user_agent)


UNKNOWN_CLIENT = ClientProgram.model_construct(user_agent=())
