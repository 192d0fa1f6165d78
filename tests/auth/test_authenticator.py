import asyncio
from functools import partial

import pytest

from holdshort.audit import chain
from holdshort.auth import tokens
from holdshort.auth.authenticator import Authenticator
from holdshort.auth.roles import Principal, Role
from holdshort.store.interface import StoreError

OPERATOR = Principal("person-1", Role.OPERATOR, ("sre",))


class Link:
    """The way to a real store, which a test can break."""

    def __init__(self, store):
        self._store = store
        self.fault = None
        self.answered = asyncio.Event()

    async def read(self, work):
        if self.fault == "fails":
            raise StoreError("The store failed.")
        if self.fault == "hangs":
            await asyncio.Event().wait()
        result = await self._store.read(work)
        self.answered.set()
        return result


@pytest.fixture
def link(store):
    return Link(store)


@pytest.fixture
def authenticator(link):
    return Authenticator(link)


def create(store):
    return store.write(lambda tx: tokens.create(tx, "person-1", Role.OPERATOR, ["sre"], "root"))


async def last_event(store):
    return (await store.read(partial(chain.events, limit=10)))[-1]


@pytest.mark.parametrize("emergency", [False, True])
async def test_new_and_revoked_tokens_are_seen_at_once(store, authenticator, emergency):
    token, secret = await create(store)
    assert await authenticator.identify(secret, emergency=emergency) == OPERATOR

    await store.write(lambda tx: tokens.revoke(tx, token.id, "root"))
    assert await authenticator.identify(secret) is None
    assert await authenticator.identify(secret, emergency=emergency) is None


@pytest.mark.parametrize("fault", ["fails", "hangs"])
async def test_an_emergency_accepts_an_unused_token_with_no_store(
    store, link, authenticator, fault
):
    _, secret = await create(store)
    await authenticator.refresh()

    link.fault = fault

    assert await authenticator.identify(secret, emergency=True) == OPERATOR


async def test_the_copy_serves_only_emergencies_and_only_tokens_it_knows(
    store, link, authenticator
):
    _, secret = await create(store)
    await authenticator.refresh()

    link.fault = "fails"

    with pytest.raises(StoreError):
        await authenticator.identify(secret)
    with pytest.raises(StoreError):
        await authenticator.identify("hst_other", emergency=True)


async def test_a_revocation_leaves_the_copy_without_waiting_for_the_store(
    store, link, authenticator
):
    token, secret = await create(store)
    await authenticator.refresh()
    await store.write(lambda tx: tokens.revoke(tx, token.id, "root"))
    link.fault = "fails"

    authenticator.notice(await last_event(store))

    with pytest.raises(StoreError):
        await authenticator.identify(secret, emergency=True)


async def test_a_failed_refresh_is_tried_again(store, link, authenticator):
    _, secret = await create(store)
    link.fault = "fails"
    assert not await authenticator.refresh()

    link.fault = None
    running = asyncio.create_task(authenticator.run())
    await link.answered.wait()
    running.cancel()

    link.fault = "fails"
    assert await authenticator.identify(secret, emergency=True) == OPERATOR
