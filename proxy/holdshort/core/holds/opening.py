"""Opening a hold."""

from dataclasses import asdict, replace

from holdshort.base.ids import new_id
from holdshort.core.holds import capacity, descriptions, quorum, records, twins
from holdshort.core.holds.model import Description, GatedRequest, Hold, HoldKind, State
from holdshort.features.asking import sketches
from holdshort.features.canaries import canaries, canary_timing
from holdshort.features.evaluator import evaluations
from holdshort.features.grants import granting, suggestions
from holdshort.features.grants.grants import GrantKind
from holdshort.policy.policy import Policy
from holdshort.store.interface import Transaction


class PreviewNeeded(Exception):
    """A hold would open, and there is room for it. Preview the request, then come again."""


def open_hold(tx: Transaction, visit: GatedRequest, *, replacing: str | None = None) -> Hold:
    visit = evaluations.carried(tx, visit)
    hold_id, description = new_id("h"), visit.description
    # An agent that asks wants a person, so no grant stands in for one.
    is_asked = description.ask is not None
    grant = None if is_asked else granting.find(tx, visit)
    if grant and grant.kind is GrantKind.SEQUENCE:
        # Nobody reads an upload's parts, and kept whole they would crowd out every other record.
        description = replace(description, body=description.body[: descriptions.EXCERPT_BYTES])
    capacity.check(tx, visit.policy.limits, visit.agent, description.size)
    if visit.lacks_preview:
        raise PreviewNeeded
    earlier = tx.row(
        "SELECT id FROM holds WHERE fingerprint = :fingerprint ORDER BY seq DESC LIMIT 1",
        fingerprint=visit.fingerprint,
    )
    write_down(
        tx,
        hold_id,
        replace(visit, description=description),
        grant_id=grant and grant.id,
        grantable=not is_asked and granting.is_grantable(visit),
        earlier=replacing or (earlier and earlier["id"]),
        raised_by="agent" if is_asked else "policy",
    )
    remember(tx, hold_id, visit)
    twins.save(tx, hold_id, visit, is_repeat=earlier is not None or (is_asked and bool(replacing)))
    if grant is None:
        evaluations.want(tx, hold_id, visit.policy)
        canary_timing.maybe_order(tx, 0 if is_asked else visit.policy.written.review.canary_rate)
    hold = records.load(tx, hold_id)
    announce(tx, hold, description, visit.policy)
    return granting.approve(tx, hold, grant, visit) if grant else hold


def write_down(tx: Transaction, hold_id: str, visit: GatedRequest, **columns: object) -> None:
    """What a real hold and a canary must have alike."""
    description, defaults = visit.description, visit.policy.defaults
    tx.insert(
        "holds",
        id=hold_id,
        kind=HoldKind.REQUEST,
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
        min_reading=visit.verdict.min_reading,
        **columns,
    )
    descriptions.save(tx, hold_id, description)
    quorum.save(tx, hold_id, visit.verdict.approvers)


def remember(tx: Transaction, hold_id: str, visit: GatedRequest) -> None:
    """Keep what a request is known by when it is written down, or has its body corrected."""
    is_asked = visit.description.ask is not None
    if visit.sketch:
        sketches.save(tx, hold_id, visit.sketch, is_awaited=is_asked)
    if not is_asked:
        suggestions.save(tx, hold_id, visit.likeness)


def announce(tx: Transaction, hold: Hold, description: Description, policy: Policy) -> None:
    ask, question = description.ask, description.question
    details = {
        "url": description.url or None,
        "summary": description.summary,
        "claimed_reason": description.claimed_reason,
        "scope": {"agent": hold.agent, **asdict(description.work)},
        **({"ask": asdict(ask)} if ask else {}),
        **({"question": asdict(question)} if question else {}),
    }
    records.audit(
        tx,
        hold,
        "hold.opened",
        hold.agent,
        to=State.PENDING,
        earlier=hold.earlier,
        commitment=canaries.commitment(tx, hold.id),
        policy=policy.version,
        min_reading_ms=round(hold.min_reading * 1000) or None,
        details=details,
    )
