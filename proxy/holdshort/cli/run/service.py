"""Starting, serving and stopping."""

import asyncio
import signal
import sys
from contextlib import ExitStack, suppress
from functools import partial

import orjson
import uvloop
from aiohttp import web

from holdshort.access import token_file, tokens
from holdshort.access.agents import Agents
from holdshort.access.authenticator import Authenticator
from holdshort.admin.app import Services, create_app
from holdshort.agent.api import AgentApi
from holdshort.agent.mcp.mediator import Mediator
from holdshort.audit import chain
from holdshort.audit.feed import Feed
from holdshort.audit.signer import Signer
from holdshort.base import logs
from holdshort.base.errors import HoldshortError
from holdshort.base.ids import new_id
from holdshort.cli.run import mail, shadow, triggers
from holdshort.cli.run.capturing import Capturing
from holdshort.cli.run.greeting import greeting
from holdshort.cli.run.pauses import shorten_pauses
from holdshort.cli.run.premises import Premises, prepare, publish
from holdshort.cli.run.settings import Settings
from holdshort.evaluator.service import Evaluations
from holdshort.gate.canaries import Planter
from holdshort.gate.courier import Courier
from holdshort.gate.gate import Gate
from holdshort.gate.housekeeping import keep_house, tidy
from holdshort.gate.injection import Injector
from holdshort.gate.node import Node
from holdshort.gate.recording import Recorder
from holdshort.gate.reloading import LivePolicy
from holdshort.gate.terms import review_all
from holdshort.gate.tunnels import Tunnels
from holdshort.holds import canaries, kills, upkeep
from holdshort.holds.switch import KillSwitch
from holdshort.net.dialer import Dialer
from holdshort.net.listeners import address_of
from holdshort.notify.service import Notifications
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store
from holdshort.store.opening import open_store
from holdshort_addons.proxy import Proxy
from holdshort_addons.tunnel import Tunnelling


def run(settings: Settings) -> None:
    with ExitStack() as cleanup:
        premises = prepare(settings, cleanup)
        store = open_store(settings.store, settings.data_dir)
        cleanup.enter_context(logs.to_stdout())
        recorder = None
        if settings.record:
            recorder = Recorder(settings.record, settings.record_limit)
            cleanup.callback(recorder.close)
        shorten_pauses()
        uvloop.run(_serve(settings, premises, store, recorder))


async def _serve(
    settings: Settings, premises: Premises, store: Store, recorder: Recorder | None
) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)

    feed = Feed(store, after=(await store.read(chain.head))[0], read=canaries.marked_events)
    node_id, backlog = new_id("n"), Backlog(store)
    signer = Signer(store, premises.signing_key, settings.data_dir, node_id)
    # On a full disk this waits for room, and reads are served meanwhile.
    await backlog.write(partial(upkeep.recover, node=node_id))
    if premises.admin_token_hash:
        await backlog.write(partial(token_file.adopt, secret_hash=premises.admin_token_hash))
    switch = KillSwitch(store, backlog, await store.read(kills.in_force))
    policy = LivePolicy(premises.policy, backlog)
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, policy.ask)
    await policy.audit_start(store)
    node = Node(node_id, store, backlog, switch, premises.keys, policy)
    gate = Gate(
        node,
        wait=settings.wait,
        shadow=settings.shadow,
        max_body=settings.max_body,
        errands=lambda agent: proxy.errand(agent),  # which is made below, and needs the gate
    )
    if recorder:
        gate.journal.observers.append(recorder.notice)
    feed.subscribe(gate.room.notice)
    feed.subscribe(_log_change)
    feed.subscribe(signer.notice)
    kill_file = triggers.arm(node, gate.journal, feed, settings.kill_file)

    dialer = Dialer(settings.connect_to, lambda *to: policy().reach.allows_link_local(*to))
    dialer.protect([premises.proxy_socket, premises.admin_socket])
    policy.observers += [dialer.review, partial(review_all, node)]
    capturing = Capturing(premises.capture, dialer, settings.agent)
    tunnelling = Tunnelling(Tunnels(node, gate.journal), dialer)
    agents = Agents(Authenticator(store), None if settings.gateway else settings.agent)
    feed.subscribe(agents.notice)
    injector = Injector(policy)
    agent_api = AgentApi(node, gate, premises.authority.certificate_pem)
    mediator = Mediator(
        node, gate.room, agent_api.counter, lambda agent: proxy.errand(agent), settings.shadow
    )
    proxy: Proxy = Proxy(
        gate=gate,
        agent_api=agent_api,
        mediator=mediator,
        authority=premises.authority,
        trust=premises.trust,
        dialer=dialer,
        tunnelling=tunnelling,
        agents=agents,
        injector=injector,
        max_body=settings.max_body,
    )
    courier = Courier(node, proxy)
    feed.subscribe(courier.notice)
    notifications = Notifications(
        store,
        policy,
        public_url=(settings.public_url or _admin_url(premises)).rstrip("/"),
        tls=lambda: premises.trust.context,
        local_kills=lambda: switch.in_force,
    )
    feed.subscribe(notifications.notice)
    evaluations = Evaluations(store, policy, tls=lambda: premises.trust.context)
    feed.subscribe(evaluations.notice)
    planter = Planter(store, policy, gate.journal.counts, wait=settings.wait)
    services = Services(
        store=store,
        switch=switch,
        feed=feed,
        policy=node.policy,
        is_listening=lambda: not stopping.is_set(),
        request_counts=gate.journal.counts,
        policy_error=lambda: policy.error,
        is_signing_refused=lambda: signer.refusal is not None,
        audit_calls=partial(gate.journal.calls.save, audit=True),
        shadow=settings.shadow,
        notifications=notifications,
        evaluation_counts=evaluations.outcomes,
        plant_canary=planter.plant,
    )
    admin = web.AppRunner(create_app(services), access_log=None, shutdown_timeout=1)
    await admin.setup()

    # If a background task dies, so does the process: with nothing listening, nothing leaves.
    async with asyncio.TaskGroup() as group:
        chores = [group.create_task(job) for job in (feed.run(), keep_house(node, gate.journal))]
        chores.append(group.create_task(signer.run()))
        chores.append(group.create_task(courier.run()))
        chores.append(group.create_task(policy.run()))
        chores.append(group.create_task(notifications.run()))
        chores.append(group.create_task(evaluations.run()))
        chores.append(group.create_task(planter.run()))
        if kill_file:
            chores.append(group.create_task(kill_file.run()))
        if settings.shadow:
            await shadow.audit_start(node)
            chores.append(group.create_task(shadow.keep_warning()))
        await proxy.serve([premises.proxy_socket])
        await capturing.serve(node, gate, proxy, tunnelling)
        smtp = await mail.serve(settings, premises, gate, agents, injector, dialer)
        if tls := premises.admin_tls:
            chores.append(group.create_task(tls.run()))
        context = tls.context if tls else None
        await web.SockSite(admin, premises.admin_socket, ssl_context=context).start()
        await _announce(settings, premises, node)
        await stopping.wait()

        proxy.stop_accepting()
        gate.room.close()
        closing = [each.close(settings.grace) for each in smtp]
        closing.append(capturing.close(settings.grace))
        await asyncio.gather(proxy.close(settings.grace), courier.close(settings.grace), *closing)
        # Last, so that a kill can still stop what is draining.
        await admin.cleanup()
        for chore in chores:
            chore.cancel()
    gate.journal.tick(last=True)
    await tidy(node)
    await gate.journal.calls.save(audit=True)
    await signer.stop()
    await store.close()
    if backlog:
        raise HoldshortError(
            f"The store is failing, so {len(backlog)} changes were not recorded. A kill may be "
            "among them: check `holdshort status` after the next start."
        )


async def _announce(settings: Settings, premises: Premises, node: Node) -> None:
    proxy = address_of(premises.proxy_socket)
    admin = _admin_url(premises)
    addresses = {"proxy": proxy, "admin": admin, **premises.capture.addresses}
    if premises.smtp_socket:
        addresses["smtp"] = address_of(premises.smtp_socket)
    has_tokens = bool(await node.store.read(tokens.live))
    sys.stderr.write(greeting(settings, addresses, has_tokens, node.switch.in_force))
    sys.stderr.flush()
    logs.info("started", node=node.id, policy=node.policy().version, **addresses)
    with suppress(OSError):
        publish(settings.data_dir / "addresses.json", orjson.dumps(addresses))


def _admin_url(premises: Premises) -> str:
    return f"{'https' if premises.admin_tls else 'http'}://{address_of(premises.admin_socket)}"


def _log_change(event: chain.Event) -> None:
    if event["type"].startswith("hold.") and event["type"] != "hold.opened":
        logs.info(event["type"], **{name: event[name] for name in ("hold", "agent", "actor")})
