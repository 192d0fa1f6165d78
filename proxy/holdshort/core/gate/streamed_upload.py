"""Streams an allowed upload, and aborts it if a secret is found."""

from holdshort.core.gate import messages
from holdshort.core.gate.listener import Caller
from holdshort.core.gate.permits import BasePermit
from holdshort.core.gate.refusal import Refusal
from holdshort.core.gate.verdict_log import VerdictLog
from holdshort.core.holds.model import Subject
from holdshort.core.node import Node
from holdshort.core.offload import offload
from holdshort.policy.engine.exposure import cut_short
from holdshort.policy.verdict import Verdict
from holdshort.request.detectors.search import Finding
from holdshort.request.detectors.upload import SecretFound, UploadScanner
from holdshort.request.http import Request


class UploadPermit(BasePermit):
    def __init__(
        self,
        node: Node,
        caller: Caller,
        subject: Subject,
        *,
        log: VerdictLog,
        request: Request,
        verdict: Verdict,
        upload: UploadScanner,
        largest_held: int,
    ) -> None:
        super().__init__(node, caller, subject)
        self._log, self._request, self._verdict = log, request, verdict
        self._upload, self._largest_held = upload, largest_held
        self._findings: list[Finding] = []
        self._cleared = 0

    async def clear(self, piece: bytes) -> bytes:
        try:
            cleared = await offload(self._request.with_body(piece), self._upload.clear, piece)
        except SecretFound as found:
            self._findings = found.findings
            self._caller.cut()
            return b""
        self._cleared += len(cleared)
        return cleared

    async def fail(self, cause: str) -> Refusal:
        refusal = await super().fail(cause)
        if not self._findings:
            return refusal
        verdict = cut_short(self._verdict, self._findings, self._request.host)
        refusal = messages.upload_cut(
            verdict.notes[-1], self._cleared, self._largest_held, is_read=self.subject.is_read
        )
        await self._log.cut(refusal, self._request, self.subject.agent, verdict)
        return refusal
