"""Everything that can stop a start, done before anything is served."""

import fcntl
import os
import resource
import socket
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from holdshort.access import token_file
from holdshort.audit import keys as signing
from holdshort.base.errors import HoldshortError
from holdshort.base.files import prepare_data_dir, write_atomically
from holdshort.base.keys import Keys
from holdshort.cli.run.capturing import CaptureSockets
from holdshort.cli.run.settings import Settings
from holdshort.evaluator import service as evaluator
from holdshort.gate import vault
from holdshort.net.ca import Authority
from holdshort.net.listeners import bind
from holdshort.net.server_tls import ServerTls
from holdshort.net.trust import Trust
from holdshort.notify import service as notify
from holdshort.policy.loader import load_policy
from holdshort.policy.policy import Policy


@dataclass(frozen=True)
class Premises:
    policy: Policy
    trust: Trust
    authority: Authority
    keys: Keys
    signing_key: Ed25519PrivateKey
    proxy_socket: socket.socket
    admin_socket: socket.socket
    admin_tls: ServerTls | None
    admin_token_hash: str | None
    smtp_socket: socket.socket | None
    capture: CaptureSockets


def prepare(settings: Settings, cleanup: ExitStack) -> Premises:
    folder = settings.data_dir
    policy = load_policy(settings.policy)
    vault.check(policy)
    notify.check(policy)
    evaluator.check(policy)
    trust = Trust.load(settings.upstream_ca)
    admin_tls = ServerTls(*settings.admin_tls) if settings.admin_tls else None
    token_hash = token_file.read(settings.admin_token_file) if settings.admin_token_file else None
    proxy_socket = cleanup.enter_context(bind(*settings.listen, flag="--listen"))
    admin_socket = cleanup.enter_context(bind(*settings.admin, flag="--admin"))
    smtp_socket = None
    if settings.smtp:
        smtp_socket = cleanup.enter_context(bind(*settings.smtp.listen, flag="--smtp"))
    capture = CaptureSockets.bind(settings, cleanup)
    prepare_data_dir(folder)
    cleanup.callback(os.close, _lock(folder))
    _allow_many_connections()
    try:
        authority = Authority.load(*settings.ca) if settings.ca else Authority.kept_in(folder)
        keys = Keys.load(settings.secret_file) if settings.secret_file else Keys.kept_in(folder)
        publish(folder / "ca.pem", authority.certificate_pem)
        given = settings.signing_key
        signing_key = signing.load_private(given) if given else signing.kept_in(folder)
        publish(folder / signing.PUBLIC_FILE, signing.public_pem(signing_key.public_key()))
    except OSError as error:
        raise HoldshortError(f"Cannot write to {folder}: {error.strerror}.") from error
    return Premises(
        policy,
        trust,
        authority,
        keys,
        signing_key,
        proxy_socket,
        admin_socket,
        admin_tls,
        token_hash,
        smtp_socket,
        capture,
    )


def publish(file: Path, content: bytes) -> None:
    """Write a file that holds no secret, unless it is already so: the disk may be full."""
    if not file.exists() or file.read_bytes() != content:
        write_atomically(file, content, mode=0o644)


def _lock(folder: Path) -> int:
    # A second proxy would take this one's sends for those of a crashed process.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise HoldshortError(
            f"Another Holdshort is running on {folder}. Give each its own --data-dir."
        ) from None
    return descriptor


def _allow_many_connections() -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
