"""Opening a hold."""

from dataclasses import replace

from holdshort.base.ids import new_id
from holdshort.holds import (
    bounds,
    descriptions,
    evaluations,
    granting,
    quorum,
    records,
    suggestions,
    twins,
)
from holdshort.holds.grants import Kind
from holdshort.holds.model import Hold, State, Visit
from holdshort.store.interface import Transaction


class PreviewNeeded(Exception):
    """A hold would open, and there is room for it. Preview the request, then come again."""


def open_hold(tx: Transaction, visit: Visit, *, replacing: str | None = None) -> Hold:
    visit = evaluations.carried(tx, visit)
    hold_id, description, defaults = new_id("h"), visit.description, visit.policy.defaults
    grant = granting.find(tx, visit)
    if grant and grant.kind is Kind.SEQUENCE:
        # Nobody reads an upload's parts, and kept whole they would crowd out every other record.
        description = replace(description, body=description.body[: descriptions.EXCERPT_BYTES])
    bounds.check(tx, visit.policy.limits, visit.agent, description.size)
    if visit.lacks_preview:
        raise PreviewNeeded
    earlier = tx.row(
        "SELECT id FROM holds WHERE fingerprint = :fingerprint ORDER BY seq DESC LIMIT 1",
        fingerprint=visit.fingerprint,
    )
    tx.insert(
        "holds",
        id=hold_id,
        kind="request",
        raised_by="policy",
        state=State.PENDING,
        agent=visit.agent,
        method=visit.method,
        host=visit.host,
        tier=visit.verdict.tier,
        effect=visit.verdict.effect,
        rule=visit.verdict.rule,
        fingerprint=visit.fingerprint,
        digest=visit.digest,
        size=description.size,
        created_at=tx.now,
        changed_at=tx.now,
        expires_at=tx.now + defaults.expires,
        approval_valid=defaults.approval_valid,
        grant_id=grant and grant.id,
        grantable=granting.is_grantable(visit),
        earlier=replacing or (earlier and earlier["id"]),
    )
    descriptions.save(tx, hold_id, description)
    quorum.save(tx, hold_id, visit.verdict.approvers)
    suggestions.save(tx, hold_id, visit.likeness)
    twins.save(tx, hold_id, visit, is_repeat=earlier is not None)
    if grant is None:
        evaluations.want(tx, hold_id, visit.policy)
    hold = records.load(tx, hold_id)
    details = {
        "url": description.url,
        "summary": description.summary,
        "claimed_reason": description.claimed_reason,
        "claimed_run": description.claimed_run,
    }
    records.audit(
        tx,
        hold,
        "hold.opened",
        visit.agent,
        to=State.PENDING,
        earlier=hold.earlier,
        policy=visit.policy.version,
        details=details,
    )
    return granting.approve(tx, hold, grant, visit) if grant else hold
