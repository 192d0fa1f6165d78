from holdshort.base.errors import HoldshortError
from holdshort.features.evaluator.opinion import Lack, NoOpinion


class Unanswered(HoldshortError):
    """The message is shown and audited, so it quotes no secret and nothing from the endpoint."""

    def __init__(self, cause: Lack, detail: str) -> None:
        super().__init__(detail)
        self.lack = NoOpinion(cause, detail)
