"""Starts the SMTP listener, whose libraries are loaded only if it is asked for."""

from typing import TYPE_CHECKING

from holdshort.access.agents import Agents
from holdshort.cli.run.premises import ProxyPremises
from holdshort.cli.run.settings import Settings
from holdshort.gate.gate import Gate
from holdshort.gate.injection import Injector
from holdshort.holds.switch import KillSwitch
from holdshort.net.dialer import Dialer
from holdshort.net.trust import Trust

if TYPE_CHECKING:
    from holdshort.smtp.listener import MailListener


async def serve(
    settings: Settings,
    premises: ProxyPremises,
    trust: Trust,
    gate: Gate,
    switch: KillSwitch,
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
        switch=switch,
        agents=agents,
        injector=injector,
        authority=premises.authority,
        relay=Relay(*settings.smtp.relay, settings.smtp.security, trust.context, dialer),
        max_body=settings.max_body,
    )
    await listener.serve(premises.smtp_socket)
    return [listener]
