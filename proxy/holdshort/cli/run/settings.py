from dataclasses import dataclass, field
from pathlib import Path

from holdshort.net.dialer import Route
from holdshort.smtp.settings import MailSettings


@dataclass(frozen=True)
class Settings:
    """The flags of `holdshort run`, parsed."""

    listen: tuple[str, int]
    admin: tuple[str, int]
    public_url: str | None
    transparent: tuple[str, int] | None
    dns: tuple[str, int] | None
    dns_upstream: tuple[tuple[str, int], ...]
    data_dir: Path
    store: str | None = field(repr=False)
    """A URL, which may hold a password."""
    policy: Path | None
    agent: str
    gateway: bool
    smtp: MailSettings | None
    wait: float | None
    grace: float
    kill_file: Path | None
    max_body: int
    upstream_ca: tuple[Path, ...]
    connect_to: tuple[Route, ...]
    ca: tuple[Path, Path] | None
    """The operator's certificate and key."""
    secret_file: Path | None
    signing_key: Path | None
    admin_tls: tuple[Path, Path] | None
    """The admin API's certificate and key."""
    admin_token_file: Path | None
    shadow: bool
    record: Path | None
    record_limit: int
