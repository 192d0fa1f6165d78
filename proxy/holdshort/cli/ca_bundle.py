"""The system's roots and Holdshort's CA in one file, since each CA variable replaces the roots."""

import hashlib
import os
import ssl
import tempfile
from contextlib import suppress
from pathlib import Path

from holdshort.base.errors import HoldshortError
from holdshort.base.files import write_atomically
from holdshort.cli.endpoint import Endpoint
from holdshort.net.trust import system_roots

CA_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "AWS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
)
_OTHERS_CAN_WRITE = 0o022


def find_ca(data_dir: Path, proxy: Endpoint) -> bytes:
    """From the data folder, or from the proxy for a user who rightly cannot read that."""
    file = data_dir / "ca.pem"
    try:
        source, pem = str(file), file.read_bytes()
    except OSError:
        source, pem = f"{proxy.url}/ca.pem", proxy.request("GET", "/ca.pem").body
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem.decode("ascii"))
    except (ssl.SSLError, ValueError):
        raise HoldshortError(f"{source} is not a CA certificate.") from None
    return pem


def variables(ca: bytes, file: Path | None) -> dict[str, str]:
    """Write the bundle, to `file` if one is given, and return every CA variable to set."""
    return dict.fromkeys(CA_VARIABLES, str(_write(ca, file)))


def _write(ca: bytes, file: Path | None) -> Path:
    try:
        roots = system_roots().read_bytes()
        # Under `holdshort env` the system's roots are already such a bundle.
        content = roots if ca in roots else roots + b"\n" + ca
        file = file or _own_folder() / f"ca-bundle-{hashlib.sha256(content).hexdigest()[:16]}.pem"
        write_atomically(file, content, mode=0o644)
    except OSError as error:
        raise HoldshortError(
            f"Cannot write the CA bundle: {error.strerror}. Choose a place with --bundle."
        ) from error
    return file.absolute()


def _own_folder() -> Path:
    """Whoever can write here chooses what the command trusts, so only this user may."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "holdshort"
        folder.mkdir(mode=0o755, parents=True, exist_ok=True)
        found = folder.stat()
        is_private = found.st_uid == os.geteuid() and not found.st_mode & _OTHERS_CAN_WRITE
        if is_private and os.access(folder, os.W_OK):
            return folder
    return Path(tempfile.mkdtemp(prefix="holdshort-"))
