"""A listener's certificate. It is reloaded when its files change, unless they are invalid."""

import asyncio
import ssl
from pathlib import Path

from holdshort.base import logs
from holdshort.base.errors import HoldshortError

_POLL_SECONDS = 1


class ServerTls:
    """Listen with `context`, and keep `run` running."""

    def __init__(self, certificate: Path, key: Path) -> None:
        self._certificate, self._key = certificate, key
        self._tried = self._contents()
        self.context = self._current = self._load()
        # A failed load can leave a context with half a pair, so each renewal gets a new one.
        self.context.sni_callback = self._choose

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            await asyncio.to_thread(self._renew)

    def _renew(self) -> None:
        contents = self._contents()
        if contents == self._tried:
            return
        self._tried = contents
        try:
            self._current = self._load()
        except HoldshortError as error:
            logs.warning("certificate_rejected", reason=str(error))
        else:
            logs.info("certificate_loaded", file=self._certificate)

    def _choose(self, connection: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
        """OpenSSL calls this in every handshake, with or without SNI."""
        connection.context = self._current

    def _contents(self) -> tuple[bytes, bytes] | str:
        """What the files hold, or why they cannot be read."""
        try:
            return self._certificate.read_bytes(), self._key.read_bytes()
        except OSError as error:
            return f"Cannot read {error.filename}: {error.strerror}."

    def _load(self) -> ssl.SSLContext:
        if isinstance(self._tried, str):
            raise HoldshortError(self._tried)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            # With no password at all, OpenSSL would ask the terminal for one.
            context.load_cert_chain(self._certificate, self._key, password="")
        except OSError as error:
            raise HoldshortError(
                f"TLS needs a PEM certificate in {self._certificate}, "
                f"and that certificate's unencrypted PEM key in {self._key}."
            ) from error
        return context
