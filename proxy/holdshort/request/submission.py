"""A mail handed in by SMTP, as a Request: its envelope is the headers, and its text the body."""

from dataclasses import dataclass, field, replace
from typing import Self

from holdshort.request.action import Action, Fields
from holdshort.request.effect import Effect
from holdshort.request.formats.mime import parse_mail
from holdshort.request.http import Request
from holdshort.request.lenses.mail import action_of, summary_of

SCHEME = "smtp"
OPERATION = "smtp.send"


@dataclass(frozen=True, slots=True)
class Submission:
    sender: str
    """Empty for a bounce."""
    recipients: tuple[str, ...]
    content: bytes = field(repr=False)

    @classmethod
    def of(cls, request: Request) -> Self:
        recipients = tuple(request.values("envelope-to"))
        return cls(request.header("envelope-from"), recipients, request.content)

    def as_request(self, host: str, port: int, user: str | None) -> Request:
        """`user` is the client's own login at the relay. Its password stays with the listener."""
        headers = (
            ("Content-Type", "message/rfc822"),
            *([("Relay-User", user)] if user else []),
            ("Envelope-From", self.sender),
            *(("Envelope-To", each) for each in sorted(set(self.recipients))),
        )
        return Request("POST", SCHEME, host, port, "/", headers, self.content)

    def unread(self, why: str) -> Action:
        """The action of a mail whose text cannot be read."""
        return Action(OPERATION, effect=Effect.SEND, doubt=why, shown_as="mail")

    def read(self) -> tuple[Action, tuple[str, ...]]:
        """The action, and what an approver might miss. Raises Unreadable."""
        mail = parse_mail(self.content)
        named = {each.lower() for each in mail.recipients}
        hidden = [each for each in self.recipients if each.lower() not in named]
        action = action_of(mail.with_envelope(hidden))
        envelope = {"recipients": list(self.recipients), "sender": self.sender}
        summary = summary_of(mail.subject, self.recipients)
        action = replace(
            action,
            operation=OPERATION,
            effect=Effect.SEND,
            args=Fields(action.args.value | envelope),
            summary=f"{summary} ({len(hidden)} in no header)" if hidden else summary,
        )
        return action, tuple(f"It also goes to {each}, whom no header names." for each in hidden)
