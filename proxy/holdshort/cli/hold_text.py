"""Holds as an approver reads them."""

from collections.abc import Sequence

from holdshort.base.text import clip
from holdshort.base.units import format_duration, format_size
from holdshort.cli import terminal
from holdshort.cli.api import Document

_LONGEST_HEADLINE = 200
# Before each of the agent's lines, so that none can pass for one of ours.
_MARGIN = "  | "


def headline(hold: Document) -> str:
    return clip(hold["summary"] or f"{hold['method']} {hold['host']}", _LONGEST_HEADLINE)


def say_list(holds: Sequence[Document], *, with_state: bool) -> None:
    rows = [
        {
            "ID": hold["id"],
            **({"STATE": hold["state"]} if with_state else {}),
            "AGE": format_duration(terminal.seconds_since(hold["created_at"])),
            "TIER": hold["tier"],
            "EFFECT": hold["effect"],
            "AGENT": hold["agent"],
            "SUMMARY": headline(hold),
        }
        for hold in holds
    ]
    terminal.say_table(list(rows[0]), [list(row.values()) for row in rows])


def say_hold(hold: Document) -> None:
    earlier = hold["earlier"]
    terminal.say_fields(
        [
            ("Hold", hold["id"]),
            ("Summary", hold["summary"]),
            ("State", _state(hold)),
            ("Verdict", f"tier {hold['tier']}, {hold['effect']}, by rule {hold['rule']}"),
            *(("Note", note) for note in hold["notes"]),
            ("Agent", hold["agent"]),
            ("Agent says", _claim(hold["claimed_reason"])),
            ("Agent's run", _claim(hold["claimed_run"])),
            ("Earlier", earlier and f"the same request was {earlier['id']}: {earlier['state']}"),
            *_twin(hold["twin"]),
            ("Created", hold["created_at"]),
            ("Expires", hold["expires_at"] if hold["state"] in ("pending", "approved") else None),
            *(field for decision in hold["decisions"] for field in _decision(decision)),
            ("Answer", hold["answer_status"] and f"the origin answered {hold['answer_status']}"),
            ("Digest", hold["digest"]),
        ]
    )
    terminal.say("", *_request(hold))


def _state(hold: Document) -> str:
    state: str = hold["state"]
    if state in ("pending", "approved"):
        return f"{state}; the agent is {'waiting' if hold['waiting'] else 'not connected'}"
    # A rejection's cause is its reason, which stands with the decision.
    return f"{state}: {hold['cause']}" if hold["cause"] and state != "rejected" else state


def _twin(twin: Document | None) -> list[tuple[str, object]]:
    if twin is None:
        return []
    return [
        ("Near twin", f"{twin['id']}: {twin['state']}"),
        *(("Differs", _difference(each)) for each in twin["differences"]),
        ("Differs", f"in {twin['unlisted']:,} more places" if twin["unlisted"] else None),
    ]


def _difference(difference: Document) -> str:
    if difference["part"] == "credential":
        return "another credential"
    if difference["part"] == "hidden":
        return "perhaps in a part that is redacted, or too far into the body to compare"
    before, after = (
        "absent" if value is None else f'"{value}"'
        for value in (difference["before"], difference["after"])
    )
    return f"{difference['part']} {difference['name']}".strip() + f": was {before}, is now {after}"


def _claim(text: str | None) -> str | None:
    return f"(unverified) {text}" if text else None


def _decision(decision: Document) -> list[tuple[str, object]]:
    return [
        ("Decision", f"{decision['verdict']}, by {decision['person']} at {decision['decided_at']}"),
        ("Reason", decision["reason"]),
        ("Suggestion", decision["suggest"]),
    ]


def _request(hold: Document) -> list[str]:
    request = hold["request"]
    if request is None:
        return [f"The request, {hold['method']} to {hold['host']}, has been purged."]
    head = [f"{hold['method']} {hold['url']}", *(f"{n}: {v}" for n, v in request["headers"])]
    lines = ["Request, less its credentials:", *(_MARGIN + line for line in head), ""]
    if request["unreadable"]:
        return [*lines, f"The body cannot be shown: {request['unreadable']}"]
    if not request["body_size"]:
        return [*lines, "There is no body."]
    size = format_size(request["body_size"])
    binary = ", with bytes that are not text as \\xNN" if request["body_binary"] else ""
    lines.append(f"Body, {'an excerpt of ' if request['body_truncated'] else ''}{size}{binary}:")
    lines += [_MARGIN + line for line in request["body"].removesuffix("\n").split("\n")]
    if request["body_truncated"]:
        lines.append(
            f"That is only the start of the body. All {size} would be sent. "
            f"Read it with: holdshort show {hold['id']} --body"
        )
    return lines
