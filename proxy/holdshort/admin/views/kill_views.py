"""Kills, and what they did, as the admin API gives them."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from holdshort.admin.kill_scopes import Unmatched
from holdshort.admin.views.base import Time, View, moment
from holdshort.admin.views.node_views import NodeView
from holdshort.core.kills.kills import Kill, KillSource, Level
from holdshort.core.kills.switch import Casualty, Fate, KillReport
from holdshort.features.fleet.confirmations import Confirmation, Toll, once_per_hold

LONGEST_LIST = 100


class KillView(View):
    """A standing order. Each of `agent`, `host` and `rule` that is not null narrows it."""

    id: str
    level: str = Field(examples=list(Level))
    agent: str | None
    host: str | None
    rule: str | None
    source: str = Field(examples=list(KillSource))
    actor: str
    reason: str | None
    drill: bool
    """Given as practice. It acts like any other."""
    created_at: Time

    @classmethod
    def of(cls, kill: Kill) -> "KillView":
        return KillView(
            id=kill.id,
            level=kill.scope.level,
            agent=kill.scope.agent,
            host=kill.scope.host,
            rule=kill.scope.rule,
            source=kill.source,
            actor=kill.actor,
            reason=kill.reason,
            drill=kill.drill,
            created_at=moment(kill.created_at),
        )


class FlightView(View):
    """Something that was under way when a kill came."""

    hold: str | None
    agent: str
    host: str
    rule: str

    @classmethod
    def of(cls, casualty: Casualty) -> Self:
        subject = casualty.subject
        return cls(hold=casualty.hold_id, agent=subject.agent, host=subject.host, rule=subject.rule)


class Flights(View):
    count: int
    items: list[FlightView] = Field(max_length=LONGEST_LIST)


class HoldIds(View):
    count: int
    items: list[str] = Field(max_length=LONGEST_LIST)


class ConfirmationView(NodeView):
    """A proxy that has obeyed a kill, with how many requests of each kind the kill met there."""

    confirmed_at: Time
    stopped: int
    cut: int
    not_cut: int
    already_left: int


class RollView(View):
    """The proxies that were running when a kill was recorded."""

    confirmed: list[ConfirmationView]
    unconfirmed: list[NodeView]
    """Each of these may still be letting through what the kill covers, until its lease ends."""

    @classmethod
    def of(cls, roll: Sequence[Confirmation]) -> Self:
        return cls(
            confirmed=[
                ConfirmationView(
                    **dict(NodeView.of(each.node)),
                    confirmed_at=moment(each.confirmed_at),
                    stopped=each.toll.counts.get(Fate.STOPPED, 0),
                    cut=each.toll.counts.get(Fate.CUT, 0),
                    not_cut=each.toll.counts.get(Fate.NOT_CUT, 0),
                    already_left=each.toll.counts.get(Fate.LEFT, 0),
                )
                for each in roll
                if each.confirmed_at is not None
            ],
            unconfirmed=[NodeView.of(each.node) for each in roll if each.confirmed_at is None],
        )


class KillProgress(KillView):
    """A kill, and how far it has reached."""

    in_force: bool
    nodes: RollView
    """Both lists are empty with SQLite, and for a kill file's kill."""


class UnmatchedView(View):
    """A part of a kill's scope that matches nothing known. It still stops what may come."""

    part: str = Field(examples=["agent", "host", "rule"])
    given: str
    known: list[str]
    """The nearest first."""


class KillResult(KillView):
    """A new kill, and what it did. Each `count` is exact, however short its list."""

    recorded: bool
    """False if the store is down or slow. The kill acts, and is recorded when it can be."""
    durable: bool
    """Whether it outlasts a restart: the store has it, or a file in the node's data folder."""
    nodes: RollView | None
    """Null if a fleet's store cannot say, in which case only this node is known to obey."""
    stopped: Flights
    """None of these had left, and none will."""
    cut: Flights
    """These were partly through."""
    not_cut: Flights
    """Cutting these failed, so they may be going on."""
    already_left: Flights
    revoked: HoldIds
    """The holds that lost their approval."""
    unmatched: list[UnmatchedView]
    warnings: list[str]

    @classmethod
    def of_report(
        cls,
        report: KillReport,
        roll: Sequence[Confirmation] | None,
        tolls: Sequence[Toll],
        unmatched: Sequence[Unmatched],
        warnings: list[str],
    ) -> Self:
        # Clients of one hold may wait on several nodes.
        listed = [each for toll in tolls for each in toll.casualties]
        distinct = once_per_hold(listed)

        def flights(fate: Fate) -> Flights:
            met = [each for each in distinct if each.fate is fate]
            repeats = sum(each.fate is fate for each in listed) - len(met)
            count = sum(toll.counts.get(fate, 0) for toll in tolls) - repeats
            return Flights(count=count, items=[FlightView.of(one) for one in met[:LONGEST_LIST]])

        return cls(
            **dict(KillView.of(report.kill)),
            recorded=report.recorded,
            durable=report.durable,
            nodes=None if roll is None else RollView.of(roll),
            stopped=flights(Fate.STOPPED),
            cut=flights(Fate.CUT),
            not_cut=flights(Fate.NOT_CUT),
            already_left=flights(Fate.LEFT),
            revoked=HoldIds(count=len(report.revoked), items=list(report.revoked[:LONGEST_LIST])),
            unmatched=[
                UnmatchedView(part=each.part, given=each.given, known=list(each.known))
                for each in unmatched
            ],
            warnings=warnings,
        )


class ResumeResult(View):
    lifted: list[KillView]
    kills: list[KillView]
    """Those still in force."""
