"""What a check of the audit log has shown, and what it has not."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from holdshort.cli.terminal import counted

if TYPE_CHECKING:
    from holdshort.audit.evidence import Evidence
    from holdshort.audit.verify import Verifier

FILTER_HINT = "If this export was made with --since, --until or --agent, add --filtered."


def findings(verifier: "Verifier", evidence: "Evidence | None", *, filtered: bool) -> Iterator[str]:
    events = counted(verifier.count, "event")
    if filtered:
        gaps = counted(verifier.gaps, "gap")
        yield f"Each event matches its hash, and they are in order: {events}, with {gaps}."
        yield "A filtered export cannot show that nothing was left out. Only a whole one can."
    else:
        yield f"The audit chain is intact: {events}."
        yield f"Head: {verifier.head}"
    if evidence is None or evidence.latest is None:
        yield (
            "No signature was checked, so events that were rewritten with their hashes, or cut "
            "from the end, would pass. Add --public-key and --checkpoints."
        )
        return
    yield (
        f"Signed: {counted(verifier.signed, 'event')}, by {counted(evidence.count, 'checkpoint')}. "
        f"The latest is of {evidence.latest.signed_at}, at event {evidence.latest.seq}."
    )
    unsigned = counted(verifier.count - verifier.signed, "event")
    if filtered:
        yield f"Unsigned: {unsigned}, which could have been changed or made up."
        return
    yield f"Unsigned: {unsigned}. Whatever came after that checkpoint could be changed or cut."
    if unwatched := evidence.unwatched():
        yield (
            f"Signed only at a start, as found in the store: {counted(unwatched, 'event')}. "
            "A change made before that start would pass."
        )


def strangers(evidence: "Evidence") -> str:
    return (
        f"Ignored {counted(evidence.strangers, 'checkpoint')} signed by other keys. "
        "If the key was rotated, give each with --public-key."
    )


def nothing_signed(evidence: "Evidence") -> str:
    advice = (
        strangers(evidence)
        if evidence.strangers
        else "Give --checkpoints what `holdshort run` wrote to stdout."
    )
    return f"The log has no checkpoint by this key that covers an event. {advice}"
