"""Leave to send a tier 0 body unread, for as long as the detectors find nothing in it."""

from holdshort.actions.detectors.search import Finding
from holdshort.actions.detectors.upload import Found, Upload
from holdshort.actions.request import Request
from holdshort.gate import messages
from holdshort.gate.journal import Journal
from holdshort.gate.node import Node
from holdshort.gate.offload import offload
from holdshort.gate.passages import Clearance
from holdshort.gate.ports import Caller
from holdshort.gate.refusal import Refusal
from holdshort.holds.model import Subject
from holdshort.policy.exposure import cut_short
from holdshort.policy.verdict import Verdict


class Screening(Clearance):
    def __init__(
        self,
        node: Node,
        caller: Caller,
        subject: Subject,
        *,
        journal: Journal,
        request: Request,
        verdict: Verdict,
        upload: Upload,
        largest_held: int,
    ) -> None:
        super().__init__(node, caller, subject)
        self._journal, self._request, self._verdict = journal, request, verdict
        self._upload, self._largest_held = upload, largest_held
        self._findings: list[Finding] = []
        self._cleared = 0

    async def clear(self, piece: bytes) -> bytes:
        try:
            cleared = await offload(self._request.with_body(piece), self._upload.clear, piece)
        except Found as found:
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
        await self._journal.cut(refusal, self._request, self.subject.agent, verdict)
        return refusal
