import time

import pytest

from holdshort.auth import sessions, tokens
from holdshort.auth.roles import Role
from tests.support import stores


async def sign_in(api, role="approver"):
    """The headers that a page would send from then on."""
    reply = await api.request("POST", "/v1/session", role)
    api.client.cookies.clear()
    cookie = reply.headers["set-cookie"].partition(";")[0]
    return {"Cookie": cookie, "Holdshort-CSRF": reply.json()["csrf"]}


async def link_code(api, role="approver"):
    return (await api.request("POST", "/v1/session/link", role)).json()["path"].split("/")[-1]


async def redeem(api, code):
    return await api.request("POST", "/v1/session/redeem", None, json={"code": code})


async def works(api, session):
    return (await api.request("GET", "/v1/status", None, session)).status_code == 200


def age(api, table, seconds):
    update = f"UPDATE {table} SET expires_at = expires_at - :seconds"
    return api.store.write(lambda tx: tx.execute(update, seconds=seconds))


async def test_a_session_has_its_tokens_name_and_rights(api):
    session = await sign_in(api)

    assert (await api.request("POST", "/v1/kill", None, session)).json()["actor"] == "the-approver"
    assert (await api.request("POST", "/v1/resume", None, session)).status_code == 403


@pytest.mark.parametrize("origin", ["http://a.test", "https://a.test"])
async def test_the_cookie_is_closed_to_scripts_and_other_sites_and_secure_over_tls(api, origin):
    reply = await api.request("POST", "/v1/session", headers={"Origin": origin})

    flags = set(reply.headers["set-cookie"].split("; "))
    assert {"HttpOnly", "SameSite=Strict", "Max-Age=43200"} <= flags
    assert ("Secure" in flags) == origin.startswith("https")


@pytest.mark.parametrize("route", [("GET", "/v1/holds"), ("POST", "/v1/kill")])
async def test_half_a_session_can_neither_read_nor_act(api, route):
    mine, other = await sign_in(api), await sign_in(api)
    name, value = mine["Cookie"].partition("=")[0], other["Cookie"].partition("=")[2]

    for headers in (
        {"Cookie": mine["Cookie"]},
        {"Holdshort-CSRF": mine["Holdshort-CSRF"]},
        mine | {"Holdshort-CSRF": other["Holdshort-CSRF"]},
        mine | {"Cookie": f"{name}={value}"},
        mine | {"Holdshort-CSRF": b"\xff"},
    ):
        assert (await api.request(*route, None, headers)).status_code == 401
    assert api.switch.in_force == ()


async def test_the_store_and_the_audit_log_keep_no_secret(api, tmp_path):
    session, code = await sign_in(api), await link_code(api)
    await api.request("POST", "/v1/session/end", None, session)

    stored = stores.contents(tmp_path)
    assert b"session.started" in stored
    assert b"session.ended" in stored
    for secret in (session["Cookie"].partition("=")[2], session["Holdshort-CSRF"], code):
        assert secret.encode() not in stored


async def test_signing_out_ends_that_session_alone(api):
    leaving, staying = await sign_in(api), await sign_in(api)

    await api.request("POST", "/v1/session/end", None, leaving)

    assert (await works(api, leaving), await works(api, staying)) == (False, True)


async def test_a_session_expires_and_cannot_prolong_itself(api):
    session = await sign_in(api)
    for path in ("/v1/session", "/v1/session/link"):
        assert (await api.request("POST", path, None, session)).status_code == 403

    await age(api, "sessions", sessions.SESSION_SECONDS)

    assert not await works(api, session)


async def test_revoking_a_token_ends_its_sessions_and_links(api):
    token, api.secrets["leaver"] = await api.create_token("leaver", Role.APPROVER)
    session, code = await sign_in(api, "leaver"), await link_code(api, "leaver")

    await api.store.write(lambda tx: tokens.revoke(tx, token.id, "root"))

    assert not await works(api, session)
    assert (await redeem(api, code)).status_code == 410


async def test_a_tokens_oldest_session_gives_way_to_one_too_many(api, monkeypatch):
    monkeypatch.setattr(sessions, "MOST_PER_TOKEN", 2)

    started = [await sign_in(api, role) for role in ("admin", "approver", "approver", "approver")]

    assert [await works(api, each) for each in started] == [True, False, True, True]


async def test_a_link_works_once_and_not_late(api):
    used, late = await link_code(api), await link_code(api)

    assert "decide" in (await redeem(api, used)).json()["rights"]
    assert (await redeem(api, used)).status_code == 410
    await age(api, "sign_in_links", sessions.LINK_SECONDS)
    assert (await redeem(api, late)).status_code == 410


async def test_a_live_session_can_kill_with_the_store_down(api, monkeypatch):
    session = await sign_in(api)
    assert await works(api, session)
    api.store.is_broken = True

    assert (await api.request("POST", "/v1/kill", None, session)).json()["recorded"] is False

    later = time.time() + sessions.SESSION_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    assert not await works(api, session)


async def test_the_page_may_not_be_framed_or_load_from_elsewhere(api):
    page = await api.client.get("/")

    policy = dict(
        each.split(" ", 1) for each in page.headers["content-security-policy"].split("; ")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}
    for path in ("/inbox/missing.js", "/inbox/..%2fapp.py"):
        assert (await api.client.get(path)).status_code == 404
