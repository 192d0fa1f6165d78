"""The mail server that Holdshort hands mail to, and one connection to it."""

import asyncio
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import aiosmtplib

from holdshort.features.credentials.injection import Login
from holdshort.net import tls_socket
from holdshort.net.dialer import Dialer
from holdshort.net.names import OWN_HOST
from holdshort.request.http import Response
from holdshort.request.submission import Submission
from holdshort.smtp.settings import Security

_COMMAND_SECONDS = 60
_ANSWER_SECONDS = 600  # RFC 5321, 4.5.3.2.6


class Declined(Exception):
    """The relay refused before it was sent any content. The message is a full sentence."""

    def __init__(self, cause: str, code: int) -> None:
        super().__init__(cause)
        self.for_now = code < 500


@dataclass(frozen=True, slots=True)
class MailRelay:
    host: str
    port: int
    security: Security
    trust: ssl.SSLContext
    dialer: Dialer


class RelayConnection:
    """Its steps raise Declined, DialError, OSError and SMTPException."""

    def __init__(self, relay: MailRelay) -> None:
        self._relay = relay
        self._client = aiosmtplib.SMTP(
            hostname=relay.host,
            local_hostname=OWN_HOST,
            use_tls=relay.security is Security.IMPLICIT,
            start_tls=False,
            tls_context=relay.trust,
            timeout=_COMMAND_SECONDS,
        )
        self._socket: socket.socket | None = None
        self._transport: asyncio.Transport | None = None
        self._is_answered = False
        self._awaits_text = self._text_began = False

    async def open(self, login: Login | None) -> None:
        """Connect, start TLS and log in. Nothing of the mail is sent yet."""
        relay, client = self._relay, self._client
        sock = await relay.dialer.connect(relay.host, relay.port)
        self._socket = socket.fromfd(sock.fileno(), sock.family, sock.type)
        await client.connect(sock=tls_socket.for_asyncio(sock))
        if relay.security is not Security.IMPLICIT:
            self._transport = cast(asyncio.Transport, client.transport)
        if relay.security is Security.STARTTLS:
            await client.starttls()
        await client.ehlo()
        if login:
            try:
                await client.login(login.user, login.password)
            except aiosmtplib.SMTPAuthenticationError as error:
                # Leave out the relay's text, which may repeat the login in some encoding.
                cause = f"The relay refused the login, with code {error.code}."
                raise Declined(cause, error.code) from None

    async def address(self, mail: Submission) -> None:
        """Send MAIL, RCPT and DATA. One refused recipient fails the whole mail."""
        client = self._client
        is_wide = client.supports_extension("8bitmime") and not mail.content.isascii()
        options = [b"BODY=8BITMIME"] if is_wide else []
        await self._say("the sender", (250,), b"MAIL", f"FROM:<{mail.sender}>".encode(), *options)
        for recipient in mail.recipients:
            await self._say(recipient, (250, 251), b"RCPT", f"TO:<{recipient}>".encode())
        self._awaits_text = True
        await self._say("the mail", (354,), b"DATA")

    async def send(self, content: bytes) -> Response:
        """Send the content. It starts before any await, so that no kill can come between."""
        if (protocol := self._client.protocol) is None:
            raise ConnectionError
        self._text_began = True
        protocol.write((b"\n" + content).replace(b"\n.", b"\n..")[1:] + b".\r\n")
        answer = await protocol.read_response(timeout=_ANSWER_SECONDS)
        if not (answer.code == 250 or 400 <= answer.code < 600):
            raise aiosmtplib.SMTPResponseException(answer.code, "")
        self._is_answered = True
        return Response(answer.code, body=answer.message.encode(errors="replace"))

    def has_left(self) -> bool:
        """Whether all content has been sent. With implicit TLS, only the reply shows that."""
        transport = self._transport
        if self._is_answered or not (self._text_began and transport) or transport.is_closing():
            return self._is_answered
        return not transport.get_write_buffer_size()

    def cut(self) -> None:
        """Shut the socket down, so that nothing buffered in this process can still be sent."""
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        if self._client.protocol and (self._is_answered or not self._awaits_text):
            with suppress(aiosmtplib.SMTPException):
                self._client.protocol.write(b"QUIT\r\n")
        else:
            self.cut()
        self._client.close()
        if self._socket:
            self._socket.close()

    async def _say(self, about: str, accepted: tuple[int, ...], *words: bytes) -> None:
        answer = await self._client.execute_command(*words)
        if answer.code not in accepted:
            cause = f"The relay refused {about}: {answer.code} {answer.message}"
            raise Declined(cause, answer.code)
