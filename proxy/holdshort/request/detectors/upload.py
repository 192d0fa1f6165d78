"""Runs the detectors over a body as it streams."""

from holdshort.request import grpc
from holdshort.request.detectors.own_credentials import SecretDestination
from holdshort.request.detectors.search import UNSETTLED_BYTES, Finding, Search
from holdshort.request.formats.aws_chunked import is_framed
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.http import Request
from holdshort.request.redaction.secrets import NO_SECRETS


class SecretFound(Exception):
    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(", ".join(map(str, findings)))
        self.findings = findings


class UploadScanner:
    """Scans a streamed upload, and releases only the bytes that are clean."""

    def __init__(self, search: Search, request: Request) -> None:
        self._search = search
        self._kept = b""
        self._is_framed = is_framed(request)
        self._messages = grpc.Framing() if grpc.is_used_by(request) else None

    def clear(self, piece: bytes) -> bytes:
        """The bytes that may leave now. Raises SecretFound.

        The end is kept back, since a value may have begun there. An empty piece releases it, and so
        does the end of a gRPC message, whose sender may be waiting for the reply.
        """
        settle = not piece or bool(self._messages and self._messages.ends_a_message(piece))
        self._search.feed(piece, "body", settle=settle, framed=self._is_framed)
        if findings := self._search.findings():
            raise SecretFound(findings)
        waiting = self._kept + piece
        self._kept = b"" if settle else waiting[-UNSETTLED_BYTES:]
        return waiting[: len(waiting) - len(self._kept)]


class UploadSearch:
    """Searches a large body for everything, so that any policy can judge it later."""

    def __init__(self, request: Request) -> None:
        self._search = Search(SecretDestination(request.host, NO_SECRETS), frozenset(), bulk=1)
        self._is_framed = is_framed(request)
        self._gave_up = False

    def feed(self, piece: bytes) -> None:
        """An empty piece ends the body."""
        try:
            self._search.feed(piece, "body", settle=not piece, framed=self._is_framed)
        except Unreadable:
            self._gave_up = True

    def findings(self) -> tuple[Finding, ...] | None:
        return None if self._gave_up else tuple(self._search.findings())
