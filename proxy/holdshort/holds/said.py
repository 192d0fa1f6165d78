"""What every view of a hold says of its agent's words, and of their answer, as plain data."""

from dataclasses import asdict
from typing import Any

from holdshort.holds.model import Dossier
from holdshort.holds.words import Work


def of(dossier: Dossier) -> dict[str, Any]:
    """The fields `scope`, `ask`, `question` and `answer`."""
    shown, reply = dossier.description, dossier.reply
    ask, question = (shown.ask, shown.question) if shown else (None, None)
    return {
        "scope": {"agent": dossier.hold.agent, **asdict(shown.work if shown else Work())},
        "ask": ask and asdict(ask),
        "question": question and {**asdict(question), "fields": list(map(asdict, question.fields))},
        "answer": reply and asdict(reply),
    }
