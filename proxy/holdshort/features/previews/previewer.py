"""Previews one request before its hold opens, and again before it leaves."""

import asyncio
import hashlib
from dataclasses import dataclass, replace

from holdshort.base import logs
from holdshort.base.text import clip
from holdshort.core.holds.model import GatedRequest, Hold
from holdshort.core.holds.preview import Preview, PreviewSection, dumps
from holdshort.core.offload import body_workers
from holdshort.features.previews import compose, recheck
from holdshort.features.previews.origin_reader import Reader, Readers
from holdshort.features.previews.raising import raised
from holdshort.policy.verdict import Verdict
from holdshort.request.http import Request

_FAULT = "Holdshort failed while making this preview; its log has the place."


@dataclass(frozen=True, slots=True)
class Unconfirmed:
    """The origin could not be read again, so nothing may leave."""

    cause: str


@dataclass(frozen=True, slots=True)
class Changed:
    visit: GatedRequest
    """For the hold that takes the approved one's place."""


def wanting_a_preview(visit: GatedRequest) -> GatedRequest:
    """Marked so that it opens no hold as it is."""
    wants_one = visit.verdict.plans or visit.verdict.actions
    return replace(visit, lacks_preview=True) if wants_one else visit


class Previewer:
    def __init__(self, readers: Readers, request: Request, agent: str) -> None:
        self._node, self._request = readers.node, request
        self._reader = Reader(readers, request, agent)
        self._counted: Preview | None = None

    def stop(self) -> None:
        self._reader.stop()

    async def counted(self, verdict: Verdict) -> Verdict:
        """With the tier that its count calls for. The next `previewed` uses the same read."""
        self._counted = await self._take(verdict)
        return raised(verdict, self._counted)

    async def previewed(self, visit: GatedRequest) -> GatedRequest:
        """For one transaction only: the origin moves on."""
        preview, self._counted = self._counted or await self._take(visit.verdict), None
        return _showing(visit, preview)

    async def recheck(
        self, visit: GatedRequest, hold: Hold, shown: Preview
    ) -> Unconfirmed | Changed | None:
        """None if what the approver was shown is still true."""
        now = await self._take(visit.verdict)
        if why := recheck.failure(shown.basis, now):
            return Unconfirmed(f"Its preview could not be checked just before sending. {why}")
        change = recheck.change(hold.id, shown.basis, now, visit.verdict, hold.tier)
        change = change or recheck.recovery(hold.id, shown, now)
        if change is None:
            return None
        now = now or Preview()
        verdict = replace(visit.verdict, tier=max(visit.verdict.tier, hold.tier))
        visit = replace(visit, verdict=verdict, fingerprint=hold.fingerprint)
        return Changed(_showing(visit, replace(now, sections=(change, *now.sections))))

    async def _take(self, verdict: Verdict) -> Preview | None:
        node, reads = self._node, compose.reads_for(verdict)
        domains = node.policy().written.review.own_domains
        try:
            answers = await asyncio.gather(*(self._reader.read(each, verdict) for each in reads))
            found = dict(zip(reads, answers, strict=True))
            return await body_workers.run(
                compose.compose, self._request, verdict, found, domains, node.keys.fingerprint
            )
        except Exception as error:
            # A person can still judge the request itself.
            logs.fault("preview_fault", error)
            return Preview(
                sections=(PreviewSection(recheck.WHOLE, "The preview", "failed", _FAULT),)
            )


def _showing(visit: GatedRequest, preview: Preview | None) -> GatedRequest:
    verdict = raised(visit.verdict, preview)
    notes = (*visit.description.notes, *verdict.notes[len(visit.verdict.notes) :])
    digest = visit.digest
    preview = compose.with_asides_of(visit.description.preview, preview)
    if preview:
        preview = replace(preview, headline=preview.headline and clip(preview.headline, 300))
        digest = hashlib.sha256(digest.encode() + dumps(preview)).hexdigest()
    return replace(
        visit,
        verdict=verdict,
        description=replace(visit.description, notes=notes, preview=preview),
        digest=digest,
        confirmed=digest,
        lacks_preview=False,
    )
