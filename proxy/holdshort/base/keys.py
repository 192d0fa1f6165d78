"""Keys that live outside the store, all derived from one secret that replicas can share."""

import secrets
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from holdshort.base.errors import HoldshortError
from holdshort.base.files import write_atomically

_SHORTEST_SECRET = 32
_NONCE_BYTES = 12


class Keys:
    def __init__(self, secret: bytes) -> None:
        def derive(purpose: bytes) -> bytes:
            return HKDF(hashes.SHA256(), 32, salt=None, info=b"holdshort " + purpose).derive(secret)

        self.fingerprint = derive(b"fingerprint")
        self._sealer = AESGCM(derive(b"sealing"))

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            secret = file.read_bytes().strip()
        except OSError as error:
            raise HoldshortError(f"Cannot read {file}: {error.strerror}.") from error
        if len(secret) < _SHORTEST_SECRET:
            raise HoldshortError(
                f"{file} must hold a secret of {_SHORTEST_SECRET} characters or more. "
                "Make one with: openssl rand -hex 32"
            )
        return cls(secret)

    @classmethod
    def kept_in(cls, folder: Path) -> Self:
        """The data folder's own secret, made at first start."""
        file = folder / "secret.key"
        if not file.exists():
            write_atomically(file, secrets.token_hex(32).encode())
        return cls.load(file)

    def seal(self, plain: bytes, label: str) -> bytes:
        """Encrypts. Decrypting needs the same label, so it cannot be moved to another hold."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._sealer.encrypt(nonce, plain, label.encode())

    def unseal(self, sealed: bytes, label: str) -> bytes | None:
        """None if it was altered, or sealed under another secret or label."""
        try:
            return self._sealer.decrypt(
                sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], label.encode()
            )
        except (InvalidTag, ValueError):
            return None
