"""`holdshort capture`. It works on the firewall of the network namespace that it runs in."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from holdshort.cli import terminal
from holdshort.net import firewall
from holdshort.net.names import parse_address

_IMAGE_UID = 10001
_DEFAULT_PORT = 8082
_DEFAULT_ADMIN_PORT = 8081


class Step(StrEnum):
    PRINT = "print"
    INSTALL = "install"
    REMOVE = "remove"


def _port_flag(name: str, help_: str) -> object:
    return typer.Option(name, min=1, max=65535, metavar="PORT", help=help_)


def capture(
    step: Annotated[Step, typer.Argument(help="print, install or remove.")] = Step.PRINT,
    uid: Annotated[
        int | None,
        typer.Option(
            "--uid",
            envvar="HOLDSHORT_UID",
            min=0,
            max=2**32 - 2,
            metavar="UID",
            help="The user that the proxy runs as. Every other user is captured.",
        ),
    ] = None,
    port: Annotated[
        int | None, _port_flag("--port", "The port of `run --transparent`. Default: 8082.")
    ] = None,
    dns_port: Annotated[
        int | None, _port_flag("--dns-port", "The port of `run --dns`. Default: --port.")
    ] = None,
    admin_port: Annotated[
        int | None, _port_flag("--admin-port", "The port of `run --admin`. Default: 8081.")
    ] = None,
) -> None:
    """Print, install or remove firewall rules that force all traffic through the proxy."""
    if step is Step.REMOVE:
        firewall.apply(firewall.REMOVAL)
        terminal.note("Capture is off.")
        return
    port = port or _port_in("HOLDSHORT_TRANSPARENT") or _DEFAULT_PORT
    dns_port = dns_port or _port_in("HOLDSHORT_DNS") or port
    admin_port = admin_port or _port_in("HOLDSHORT_ADMIN") or _DEFAULT_ADMIN_PORT
    if admin_port in (port, dns_port):
        raise typer.BadParameter("it must differ from the other ports", param_hint="--admin-port")
    rules = firewall.Firewall(_proxy_uid(uid, step), port, dns_port, admin_port)
    if step is Step.PRINT:
        terminal.write(rules.script().encode())
        return
    firewall.apply(rules.script())
    terminal.note(f"Capture is on: every user but {rules.uid} goes through port {port}.")


def _proxy_uid(uid: int | None, step: Step) -> int:
    if uid == 0:
        raise typer.BadParameter(
            "the proxy's user is not captured, so with 0 any agent that runs as root would go "
            "round it. Give the proxy a user of its own",
            param_hint="--uid",
        )
    if uid is None and step is Step.INSTALL:
        raise typer.BadParameter("say which user the proxy runs as", param_hint="--uid")
    if uid is None:
        terminal.note(f"These rules are for a proxy that runs as {_IMAGE_UID}. See --uid.")
    return uid or _IMAGE_UID


def _port_in(variable: str) -> int | None:
    if not (text := os.environ.get(variable)):
        return None
    try:
        _, port = parse_address(text)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=variable) from None
    if not port:
        raise typer.BadParameter("capture needs a fixed port, not 0", param_hint=variable)
    return port
