"""A model's opinion in a Slack message."""

from holdshort.features.evaluator.opinion import LONGEST_NOTE, Evaluation, NoOpinion
from holdshort.features.notify.slack.api import Json
from holdshort.features.notify.slack.blocks import rich, shown, text


def blocks(evaluation: Evaluation | None) -> list[Json]:
    """These bypass the size limit, so that a long request cannot push them out."""
    if evaluation is None:
        return []
    if isinstance(evaluation, NoOpinion):
        return [rich(text(shown(f"No model's opinion. {evaluation.detail}", LONGEST_NOTE)))]
    rating = (
        f"{evaluation.risk} risk, confidence {evaluation.confidence:.2f}, "
        f"by {shown(evaluation.model, 80)}."
        + (" It saw only part of this hold." if evaluation.partial else "")
        + (" It raised the tier." if evaluation.raised else "")
    )
    return [
        rich(text("A model's opinion (may be wrong): ", bold=True), text(rating)),
        rich(text(shown(evaluation.note, LONGEST_NOTE)), kind="quote"),
    ]
