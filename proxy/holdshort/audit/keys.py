"""The Ed25519 keys that sign checkpoints, in the PEM files that OpenSSL reads and writes."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from holdshort.base.errors import HoldshortError
from holdshort.base.files import write_atomically

PRIVATE_FILE = "signing-key.pem"
PUBLIC_FILE = "signing-key.pub"

_LARGEST_FILE = 1 << 20
_PUBLIC_BLOCK = re.compile(rb"-----BEGIN PUBLIC KEY-----[^-]+-----END PUBLIC KEY-----")
_UNREADABLE = (ValueError, TypeError, UnsupportedAlgorithm)


def kept_in(folder: Path) -> Ed25519PrivateKey:
    """The data folder's own key, made at first start."""
    file = folder / PRIVATE_FILE
    if not file.exists():
        key, plain = Ed25519PrivateKey.generate(), serialization.NoEncryption()
        write_atomically(file, key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, plain))
    return load_private(file)


def load_private(file: Path) -> Ed25519PrivateKey:
    with suppress(*_UNREADABLE):
        key = serialization.load_pem_private_key(_read(file), password=None)
        if isinstance(key, Ed25519PrivateKey):
            return key
    raise HoldshortError(
        f"{file} must hold an Ed25519 private key in PEM, with no passphrase. "
        "Make one with: openssl genpkey -algorithm ed25519"
    )


def load_public(file: Path) -> list[Ed25519PublicKey]:
    """One file may hold several."""
    with suppress(*_UNREADABLE):
        found = [serialization.load_pem_public_key(b) for b in _PUBLIC_BLOCK.findall(_read(file))]
        keys = [key for key in found if isinstance(key, Ed25519PublicKey)]
        if keys and len(keys) == len(found):
            return keys
    raise HoldshortError(
        f"{file} must hold Ed25519 public keys in PEM, as `holdshort audit key` prints them."
    )


def public_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def key_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:32]


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(_LARGEST_FILE)
    except OSError as error:
        raise HoldshortError(f"Cannot read {file}: {error.strerror}.") from error
