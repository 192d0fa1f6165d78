"""An agent's statement and a person's answer, as JSON fields for the APIs and webhooks."""

from dataclasses import asdict
from typing import Any

from holdshort.core.holds.agent_statement import WorkContext
from holdshort.core.holds.model import HoldDetails
from holdshort.features.asking.forms import fields_of


def statement_fields(details: HoldDetails) -> dict[str, Any]:
    """The fields `scope`, `ask`, `question` and `answer`."""
    shown, reply = details.description, details.reply
    ask, question = (shown.ask, shown.question) if shown else (None, None)
    return {
        "scope": {"agent": details.hold.agent, **asdict(shown.work if shown else WorkContext())},
        "ask": ask and asdict(ask),
        "question": question
        and {**asdict(question), "fields": list(map(asdict, fields_of(question.schema)))},
        "answer": reply and asdict(reply),
    }
