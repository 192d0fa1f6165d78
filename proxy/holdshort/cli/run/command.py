"""The flags of `holdshort run`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from holdshort.cli.options import DataDir, StoreUrl
from holdshort.smtp.settings import MailSettings, Security


def _flag(name: str, metavar: str, help_: str) -> Any:
    variable = "HOLDSHORT_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", envvar=variable, metavar=metavar, help=help_)


def run(
    data_dir: DataDir,
    store: StoreUrl = None,
    listen: Annotated[
        str, _flag("listen", "HOST:PORT", "Where agents connect.")
    ] = "127.0.0.1:8080",
    admin: Annotated[
        str, _flag("admin", "HOST:PORT", "Where the admin API listens.")
    ] = "127.0.0.1:8081",
    public_url: Annotated[
        str | None,
        _flag("public-url", "URL", "Where people reach the inbox, for links. Default: --admin."),
    ] = None,
    transparent: Annotated[
        str | None, _flag("transparent", "HOST:PORT", "Take what `holdshort capture` redirects.")
    ] = None,
    dns: Annotated[
        str | None, _flag("dns", "HOST:PORT", "Answer DNS here. Default: as --transparent.")
    ] = None,
    dns_upstream: Annotated[
        list[str] | None,
        _flag("dns-upstream", "ADDRESS[:PORT]", "The resolver behind --dns. Repeatable."),
    ] = None,
    policy: Annotated[Path | None, _flag("policy", "FILE", "Your rules, in YAML.")] = None,
    agent: Annotated[str, _flag("agent", "NAME", "The name of the agent behind it.")] = "agent",
    gateway: Annotated[
        bool, _flag("gateway", "", "Serve many agents: each needs a token, which names it.")
    ] = False,
    smtp: Annotated[str | None, _flag("smtp", "HOST:PORT", "Take mail here, by SMTP.")] = None,
    smtp_relay: Annotated[
        str | None, _flag("smtp-relay", "HOST:PORT", "The mail server that gets approved mail.")
    ] = None,
    smtp_relay_tls: Annotated[
        Security, _flag("smtp-relay-tls", "starttls|implicit|none", "How that server is reached.")
    ] = Security.STARTTLS,
    wait: Annotated[
        str | None,
        _flag("wait", "DURATION", "How long a client waits for a decision. Default: 25s."),
    ] = None,
    kill_file: Annotated[
        Path | None, _flag("kill-file", "FILE", "Kill for as long as this file exists.")
    ] = None,
    grace: Annotated[
        str, _flag("grace", "DURATION", "How long sends may take to finish after SIGTERM.")
    ] = "20s",
    max_body: Annotated[
        str, _flag("max-body", "SIZE", "The largest body that it will read or hold.")
    ] = "64MiB",
    upstream_ca: Annotated[
        list[Path] | None,
        _flag("upstream-ca", "FILE", "Trust origins signed by this CA too. Repeatable."),
    ] = None,
    connect_to: Annotated[
        list[str] | None,
        _flag("connect-to", "HOST:PORT:ADDRESS:PORT", "Reach a host elsewhere, as curl does."),
    ] = None,
    ca_cert: Annotated[
        Path | None, _flag("ca-cert", "FILE", "Intercept TLS with this CA, not one of its own.")
    ] = None,
    ca_key: Annotated[Path | None, _flag("ca-key", "FILE", "The key of --ca-cert.")] = None,
    secret_file: Annotated[
        Path | None,
        _flag("secret-file", "FILE", "The secret behind fingerprints and sealed data."),
    ] = None,
    signing_key: Annotated[
        Path | None,
        _flag("signing-key", "FILE", "The Ed25519 key that signs the audit log's checkpoints."),
    ] = None,
    admin_cert: Annotated[
        Path | None, _flag("admin-cert", "FILE", "Serve the admin API over TLS, with this.")
    ] = None,
    admin_key: Annotated[
        Path | None, _flag("admin-key", "FILE", "The key of --admin-cert.")
    ] = None,
    admin_token_file: Annotated[
        Path | None,
        _flag("admin-token-file", "FILE", "A secret of 32 characters or more: an admin token."),
    ] = None,
    shadow: Annotated[
        bool, _flag("shadow", "", "Hold NOTHING: record what would be held, and let it pass.")
    ] = False,
    record: Annotated[
        Path | None, _flag("record", "FILE", "Append redacted requests, for `policy replay`.")
    ] = None,
    record_limit: Annotated[
        str, _flag("record-limit", "SIZE", "The size at which --record stops.")
    ] = "1GiB",
) -> None:
    """Run the proxy and the admin API."""
    # Imported here so that the other commands start quickly.
    from holdshort.access.tokens import check_name
    from holdshort.base.units import parse_duration, parse_size
    from holdshort.cli.run.settings import Settings
    from holdshort.net.dialer import Route
    from holdshort.net.names import parse_address, parse_resolver
    from holdshort.policy.channels import open_address

    if (ca_cert is None) != (ca_key is None):
        raise typer.BadParameter("give both or neither", param_hint="--ca-cert and --ca-key")
    if (admin_cert is None) != (admin_key is None):
        raise typer.BadParameter("give both or neither", param_hint="--admin-cert and --admin-key")
    check_name(agent, "an agent")
    if gateway and agent != "agent":
        raise typer.BadParameter("on a gateway, tokens name the agents", param_hint="--agent")
    if gateway and (transparent or dns):
        problem = "captured traffic has no token to name its agent"
        raise typer.BadParameter(problem, param_hint="--gateway with --transparent or --dns")
    if dns_upstream and not (transparent or dns):
        raise typer.BadParameter("it needs --dns or --transparent", param_hint="--dns-upstream")
    settings = Settings(
        listen=_parsed("--listen", parse_address, listen),
        admin=_parsed("--admin", parse_address, admin),
        public_url=_parsed("--public-url", open_address, public_url) if public_url else None,
        transparent=_parsed("--transparent", parse_address, transparent) if transparent else None,
        dns=_parsed("--dns", parse_address, dns) if dns else None,
        dns_upstream=tuple(
            _parsed("--dns-upstream", parse_resolver, t) for t in dns_upstream or ()
        ),
        data_dir=data_dir,
        store=store,
        policy=policy,
        agent=agent,
        gateway=gateway,
        smtp=_mail(smtp, smtp_relay, smtp_relay_tls),
        wait=None if wait is None else _parsed("--wait", parse_duration, wait),
        kill_file=kill_file,
        grace=_parsed("--grace", parse_duration, grace),
        max_body=_parsed("--max-body", parse_size, max_body),
        upstream_ca=tuple(upstream_ca or ()),
        connect_to=tuple(_parsed("--connect-to", Route.parse, text) for text in connect_to or ()),
        ca=(ca_cert, ca_key) if ca_cert and ca_key else None,
        secret_file=secret_file,
        signing_key=signing_key,
        admin_tls=(admin_cert, admin_key) if admin_cert and admin_key else None,
        admin_token_file=admin_token_file,
        shadow=shadow,
        record=record,
        record_limit=_parsed("--record-limit", parse_size, record_limit),
    )

    from holdshort.cli.run import service

    service.run(settings)


def _mail(listen: str | None, relay: str | None, security: Security) -> MailSettings | None:
    from holdshort.net.names import parse_address

    if listen is None and relay is None:
        return None
    if listen is None or relay is None:
        raise typer.BadParameter("give both or neither", param_hint="--smtp and --smtp-relay")
    to = _parsed("--smtp-relay", parse_address, relay)
    return MailSettings(_parsed("--smtp", parse_address, listen), to, security)


def _parsed[T](flag: str, parse: Callable[[str], T], text: str) -> T:
    try:
        return parse(text)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=flag) from None
