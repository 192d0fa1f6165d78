from holdshort.base.errors import HoldshortError
from holdshort.features.evaluator.opinion import Lack, NoOpinion


class Unanswered(HoldshortError):
    """The model gave no opinion. The message is audited, so it never quotes the endpoint."""

    def __init__(self, cause: Lack, detail: str) -> None:
        super().__init__(detail)
        self.lack = NoOpinion(cause, detail)
