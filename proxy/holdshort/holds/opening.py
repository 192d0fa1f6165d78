"""Opening a hold."""

from holdshort.base.ids import new_id
from holdshort.holds import bounds, descriptions, quorum, records, twins
from holdshort.holds.model import Hold, State, Visit
from holdshort.store.interface import Transaction


def open_hold(tx: Transaction, visit: Visit) -> Hold:
    hold_id, description, defaults = new_id("h"), visit.description, visit.policy.defaults
    bounds.check(tx, visit.policy.limits, visit.agent, description.size)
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
        earlier=earlier and earlier["id"],
    )
    descriptions.save(tx, hold_id, description)
    quorum.save(tx, hold_id, visit.verdict.approvers)
    twins.save(tx, hold_id, visit, is_repeat=earlier is not None)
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
    return hold
