"""A model's opinion of a hold, for the terminal."""

from holdshort.cli.api import ApiDocument


def fields(hold: ApiDocument) -> list[tuple[str, object]]:
    if lack := hold.get("no_opinion"):
        return [("Opinion", f"none from the model. {lack['detail']}")]
    if not (opinion := hold.get("opinion")):
        return []
    parts = (
        f"(a model's, may be wrong) {opinion['risk']} risk",
        f"confidence {opinion['confidence']:.2f}",
        f"by {opinion['model']}",
        opinion["partial"] and "which saw only part of this hold",
    )
    raised = "; it raised the tier" if opinion["raised"] else ""
    return [
        ("Opinion", ", ".join(filter(None, parts)) + raised),
        ("Model says", opinion["note"] and f"(unverified) {opinion['note']}"),
    ]
