"""Handles Slack's clicks and dialogs: checks the signature, then decides as the admin API does."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from aiohttp import web

from holdshort.auth import accounts
from holdshort.auth.roles import Principal, Right, Role
from holdshort.base import logs
from holdshort.base.errors import HoldshortError
from holdshort.core.holds import decisions, queries, reading_time
from holdshort.core.holds.errors import NotAllowed
from holdshort.core.holds.model import HoldDetails
from holdshort.core.kills import kills
from holdshort.features.asking import answering
from holdshort.features.notify.slack import dialogs, message, payloads, signatures
from holdshort.features.notify.slack.api import Json, SlackApi
from holdshort.features.notify.slack.payloads import Choice
from holdshort.features.oversight import caps
from holdshort.net.errors import Undelivered
from holdshort.policy.oversight import Oversight
from holdshort.policy.schema.signin import Signin
from holdshort.store.interface import Store, StoreError, Transaction

# Slack waits three seconds for an answer, and a trigger lasts as long.
_DIALOG_SECONDS = 2.5
_NOTING_SECONDS = 0.3


@dataclass(frozen=True, slots=True)
class Interactions:
    store: Store
    api: SlackApi
    local_kills: Callable[[], Iterable[kills.Kill]]
    policy: Oversight
    signin: Signin | None = None

    async def answer(self, headers: Mapping[str, str], body: bytes) -> web.Response:
        """Raises web.HTTPError and StoreError."""
        await signatures.admit(self.store, self._signing_secret(), headers, body)
        try:
            choice = payloads.parse(body)
        except ValueError:
            raise web.HTTPBadRequest(text="The body is not a Slack interaction.") from None
        if choice is None:
            return web.json_response({})
        try:
            await self._act(choice)
        except StoreError:
            raise
        except HoldshortError as refusal:
            return await self._refuse(choice, str(refusal))
        return web.json_response({})

    def _signing_secret(self) -> str:
        try:
            return self.api.surroundings.secret(self.api.app.signing_secret)
        except Undelivered as error:
            logs.warning("secret_missing", reason=str(error))
            raise web.HTTPServiceUnavailable(text="Slack's signing secret is missing.") from None

    async def _act(self, choice: Choice) -> None:
        local = tuple(self.local_kills())
        if choice.trigger:
            dossier = await self.store.read(partial(self._decidable, choice=choice, local=local))
            if choice.verdict == "reject" or message.opens_a_dialog(dossier.hold):
                await self._open(choice, dialogs.asking_why(choice, dossier))
                person = self.api.app.users[choice.member]
                await reading_time.note(self.store, dossier, person, within=_NOTING_SECONDS)
                return
        await self.store.write(partial(self._decide, choice=choice, local=local))

    def _decidable(
        self, tx: Transaction, choice: Choice, local: Iterable[kills.Kill]
    ) -> HoldDetails:
        """Raise now if the decision would be refused, before the person types a reason."""
        who, dossier = self._approver(tx, choice.member), queries.get(tx, choice.hold_id)
        if choice.verdict == "approve":
            in_force = [*local, *kills.in_force(tx)]
            bar = decisions.bar_to_approving(dossier.hold, dossier.quorum, who, in_force)
            bar = bar or caps.bar(tx, who.person, self.policy.daily_cap)
        else:
            bar = decisions.bar_to_deciding(dossier.hold, tx.now)
        if bar:
            raise bar
        return dossier

    def _decide(self, tx: Transaction, choice: Choice, local: Iterable[kills.Kill]) -> None:
        who, reason = self._approver(tx, choice.member), choice.reason or ""
        if len(reason) > dialogs.LONGEST_REASON:
            raise HoldshortError(f"A reason has at most {dialogs.LONGEST_REASON:,} characters.")
        if choice.verdict == "approve":
            decisions.approve(
                tx,
                choice.hold_id,
                who,
                reason=reason,
                digest=choice.digest,
                local_kills=local,
                policy=self.policy,
            )
        else:
            answering.reject(tx, choice.hold_id, who, reason=reason, policy=self.policy)

    def _approver(self, tx: Transaction, member: str) -> Principal:
        """The approver behind a Slack user, with the groups of their live tokens and sign-ins."""
        if (person := self.api.app.users.get(member)) is None:
            raise NotAllowed(f"Slack user {member} is not among the approvers in the policy.")
        held = [
            each
            for each in accounts.callers(tx, self.signin)
            if each.person == person and each.may(Right.DECIDE)
        ]
        if not held:
            basis = "token or recent sign-in to the inbox" if self.signin else "token"
            raise NotAllowed(f'"{person}" has no {basis} whose role may {Right.DECIDE}.')
        groups = sorted({group for each in held for group in each.groups})
        return Principal(person, Role.APPROVER, tuple(groups))

    async def _refuse(self, choice: Choice, why: str) -> web.Response:
        logs.info("slack.refused", member=choice.member, hold=choice.hold_id, reason=why)
        if choice.trigger:
            await self._open(choice, dialogs.telling(why))
            return web.json_response({})
        return web.json_response({"response_action": "errors", "errors": {payloads.REASON: why}})

    async def _open(self, choice: Choice, view: Json) -> None:
        try:
            async with asyncio.timeout(_DIALOG_SECONDS):
                await self.api.call("views.open", trigger_id=choice.trigger, view=view)
        except (Undelivered, TimeoutError) as error:
            logs.warning(
                "slack.dialog_failed", hold=choice.hold_id, reason=str(error) or "too slow"
            )
            # Slack marks the button as failed, so the person knows that nothing was decided.
            raise web.HTTPBadGateway(text="Slack did not open the dialog.") from None
