from functools import partial

import pytest

from holdshort.audit import chain
from holdshort.auth import tokens
from holdshort.auth.roles import Role
from tests.support import stores


def create(store, person="person-1", groups=()):
    return store.write(lambda tx: tokens.create(tx, person, Role.APPROVER, groups, "root"))


def revoke(store, token_id):
    return store.write(lambda tx: tokens.revoke(tx, token_id, "root"))


async def test_a_secret_is_in_no_byte_of_the_store(store, tmp_path):
    token, secret = await create(store)

    stored = stores.contents(tmp_path)
    assert secret.startswith("hst_")
    assert token.id.encode() in stored
    assert secret.removeprefix("hst_").encode() not in stored


async def test_a_person_may_have_several_tokens(store):
    (first, one), (second, other) = await create(store), await create(store, groups=["a", "b", "a"])

    assert one != other
    assert second.groups == ("a", "b")
    assert set(await store.read(tokens.issued)) == {first, second}


async def test_creating_and_revoking_are_each_audited_once(store):
    token, _ = await create(store, groups=["finance"])

    revoked = await revoke(store, token.id)

    assert await revoke(store, token.id) == revoked
    assert await store.read(tokens.issued) == [revoked]
    assert await store.read(tokens.live) == {}
    events = await store.read(partial(chain.events, limit=10))
    assert [event["type"] for event in events] == ["token.created", "token.revoked"]
    facts = {"actor": "root", "token": token.id, "person": "person-1", "groups": ["finance"]}
    assert all(facts.items() <= event.items() for event in events)


@pytest.mark.parametrize(
    "name", ["person-1", "person-1+ops@example.com", "Maître d'hôtel", "李", "a" * 100]
)
async def test_ordinary_names_are_accepted(store, name):
    token, _ = await create(store, name)

    assert token.person == name


@pytest.mark.parametrize(
    "name",
    [
        "",
        " person-1",
        "person-1 ",
        "-person-1",
        "a" * 101,
        "a\nb",
        "a\x1b[2J",
        "a\0",
        "a\udcff",
        "a\u202e",
    ],
)
async def test_a_name_that_could_mislead_a_reader_is_refused(store, name):
    with pytest.raises(tokens.TokenError, match="cannot name a person") as refused:
        await create(store, name)
    with pytest.raises(tokens.TokenError, match="cannot name a group"):
        await create(store, groups=[name])

    assert str(refused.value).isprintable()
    assert await store.read(tokens.issued) == []


@pytest.mark.parametrize("name", ["holdshort", "HoldShort"])
async def test_nobody_may_take_the_name_of_the_system(store, name):
    with pytest.raises(tokens.TokenError, match="audit log"):
        await create(store, name)


@pytest.mark.parametrize("token_id", ["t_missing", "t_\udcff"])
async def test_revoking_an_unknown_token_says_so(store, token_id):
    with pytest.raises(tokens.TokenError, match="There is no token"):
        await revoke(store, token_id)


async def test_a_secret_given_as_an_id_is_not_echoed(store):
    _, secret = await create(store)

    with pytest.raises(tokens.TokenError, match="Give its id") as refused:
        await revoke(store, secret)

    assert secret[:12] not in str(refused.value)
