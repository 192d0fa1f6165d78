"""Starts the SMTP listener, whose libraries are loaded only if it is asked for."""

from typing import TYPE_CHECKING

from holdshort.access.agents import Agents
from holdshort.cli.run.premises import Premises
from holdshort.cli.run.settings import Settings
from holdshort.gate.gate import Gate
from holdshort.gate.injection import Injector
from holdshort.net.dialer import Dialer

if TYPE_CHECKING:
    from holdshort.smtp.listener import MailListener


async def serve(
    settings: Settings,
    premises: Premises,
    gate: Gate,
    agents: Agents,
    injector: Injector,
    dialer: Dialer,
) -> "list[MailListener]":
    """The listener, or none."""
    if not (settings.smtp and premises.smtp_socket):
        return []
    from holdshort.smtp.listener import MailListener
    from holdshort.smtp.relay import Relay

    dialer.protect([premises.smtp_socket])
    listener = MailListener(
        gate=gate,
        agents=agents,
        injector=injector,
        authority=premises.authority,
        relay=Relay(*settings.smtp.relay, settings.smtp.security, premises.trust.context, dialer),
        max_body=settings.max_body,
    )
    await listener.serve(premises.smtp_socket)
    return [listener]
