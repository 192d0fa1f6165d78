"""A mail server on loopback that records what it is given."""

import asyncio
import socket
import ssl
import tempfile
import threading
from dataclasses import dataclass

from aiosmtpd.smtp import SMTP, AuthResult

from tests.support.waiting import PATIENCE

RELAY = "mail.example.com"


@dataclass(frozen=True)
class Received:
    sender: str
    recipients: list[str]
    content: bytes
    login: tuple[str, str] | None
    encrypted: bool


class MailServer:
    """Use as a context manager. `tls` is "starttls", "implicit" or "none"."""

    def __init__(self, authority, tls="starttls"):
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile() as pem:
            pem.write(authority.issue_pem(RELAY))
            pem.flush()
            self._context.load_cert_chain(pem.name)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._implicit = tls == "implicit"
        self._tls = tls
        self.reset()

    def reset(self):
        self.offers_starttls = self._tls == "starttls"
        self.connections = 0
        self.addressed = []
        self.mails = []
        self.unknown_recipients = set()
        self.before_recipient = self.before_answer = None  # each may be a Pause
        self.answer = "250 queued as 42"  # None hangs up instead

    def __enter__(self):
        self._thread.start()
        context = self._context if self._implicit else None
        self._server = self._run(
            self._loop.create_server(self._welcome, sock=self._listener, ssl=context)
        )
        return self

    def __exit__(self, *_):
        self._run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.addressed.append(address)
        if self.before_recipient:
            await self.before_recipient.wait()
        if address in self.unknown_recipients:
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        mail = (envelope.mail_from, envelope.rcpt_tos, envelope.original_content)
        self.mails.append(Received(*mail, session.auth_data, encrypted))
        if self.before_answer:
            await self.before_answer.wait()
        if self.answer is None:
            server.transport.abort()
            await asyncio.Future()
        return self.answer

    def _welcome(self):
        self.connections += 1
        return SMTP(
            self,
            hostname=RELAY,
            tls_context=self._context if self.offers_starttls else None,
            auth_require_tls=False,
            authenticator=_take_any_login,
            loop=self._loop,
        )

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)

    async def _close(self):
        self._server.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)


def _take_any_login(server, session, envelope, mechanism, given):
    return AuthResult(success=True, auth_data=(given.login.decode(), given.password.decode()))
