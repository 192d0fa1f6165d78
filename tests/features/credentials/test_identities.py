"""Which tokens become one credential, through the gate and a real store."""

import gzip
import json
from urllib.parse import urlencode

import pytest

from holdshort.core.gate.describing import describe
from holdshort.core.gate.gate import Gate
from holdshort.features.credentials import token_identities
from holdshort.request.http import Request
from tests.request.test_fingerprint_protocols import jwt
from tests.support.callers import Caller

API = "api.example.com"
POLICY = """
rules:
  - {match: {path: /token}, tier: 0, effect: read, expects: [secret]}
  - {match: {host: api.example.com}, varies: {issuers: auth.example.com}}
"""
FORM = ("Content-Type", "application/x-www-form-urlencoded")


@pytest.fixture(autouse=True)
def _policy(desk):
    desk.use_policy(POLICY)


async def issue(desk, token, *, host=API, path="/token", headers=(), gives=None, **form):
    form = form or {"grant_type": "client_credentials", "client_id": "c"}
    request = Request("POST", "https", host, 443, path, (FORM, *headers), urlencode(form).encode())
    permit = await Gate(desk.node, wait=0).admit(request, Caller())
    await permit.answer(200, "OK", (("Content-Encoding", "gzip"),))
    answer = gzip.compress(json.dumps({"access_token": token, **(gives or {})}).encode())
    assert permit.receive(answer[:20]) is None
    if stored := permit.receive(answer[20:]):
        await stored
    await permit.finish()


async def refresh(desk, token, refresh_token, rotated=None, **form):
    form |= {"grant_type": "refresh_token", "refresh_token": refresh_token}
    await issue(desk, token, gives={"refresh_token": rotated}, **form)


async def are_one(desk, *tokens, host=API, agent="agent"):
    prints = set()
    for token in tokens:
        request = Request("POST", "https", host, 443, "/a", (("Authorization", f"Bearer {token}"),))
        verdict = desk.policy.judge(request, agent)
        prints.add((await describe(desk.node, request, agent, desk.policy, verdict)).fingerprint)
    return len(prints) == 1


async def test_rotated_refresh_tokens_chain_from_the_first_sign_in(desk):
    code = {"grant_type": "authorization_code", "code": "c1"}
    await issue(desk, "A-1", gives={"refresh_token": "R-1"}, **code)
    await refresh(desk, "A-2", "R-1", "R-2")
    await refresh(desk, "A-3", "R-2", "R-3")
    await refresh(desk, "B-1", "someone else's")

    assert await are_one(desk, "A-1", "A-2", "A-3")
    assert not await are_one(desk, "A-1", "B-1")
    assert not await are_one(desk, "A-1", "never seen")
    assert not await are_one(desk, "A-1", "A-2", agent="other")


@pytest.mark.parametrize("choice", ["scope", "audience", "organization"])
async def test_other_terms_are_another_identity_from_then_on(desk, choice):
    await refresh(desk, "A-1", "R-0", "R-a", **{choice: "a"})
    await refresh(desk, "B-1", "R-0", "R-b", **{choice: "b"})
    await refresh(desk, "A-2", "R-a")
    await refresh(desk, "B-2", "R-b")

    assert not await are_one(desk, "A-1", "B-1")
    assert not await are_one(desk, "A-2", "B-2")


async def test_a_service_accounts_assertions_are_compared_by_their_claims(desk):
    for n, subject in enumerate(["robot", "robot", "admin"], 1):
        assertion = jwt(n, sub=subject).header("authorization").removeprefix("Bearer ")
        await issue(desk, f"A-{n}", grant_type="jwt-bearer", assertion=assertion)

    assert await are_one(desk, "A-1", "A-2")
    assert not await are_one(desk, "A-1", "A-3")


async def test_a_github_installation_is_one_credential(desk):
    for n, installation in enumerate([7, 7, 8], 1):
        path, app = f"/app/installations/{installation}/access_tokens", jwt(n).headers[1:]
        await issue(
            desk, None, host="api.github.com", path=path, headers=app, gives={"token": f"G-{n}"}
        )

    assert await are_one(desk, "G-1", "G-2", host="api.github.com")
    assert not await are_one(desk, "G-1", "G-3", host="api.github.com")


@pytest.mark.parametrize(
    ("host", "counts"), [("auth.example.com", True), ("my.example.com", False)]
)
async def test_only_an_apis_own_issuer_can_link_its_tokens(desk, host, counts):
    await issue(desk, "A-1", host=host)
    await issue(desk, "A-2", host=host)

    assert await are_one(desk, "A-1", "A-2") is counts


async def test_the_first_link_wins(desk):
    await refresh(desk, "A-1", "R-a")
    await refresh(desk, "B-1", "R-b")
    await refresh(desk, "B-1", "R-a")

    assert not await are_one(desk, "A-1", "B-1")


async def test_an_echo_links_nothing(desk):
    for token in ("A-1", "A-2"):
        await issue(desk, token, grant_type="refresh_token", refresh_token="R", code=token)

    assert not await are_one(desk, "A-1", "A-2")


async def test_links_are_hashed_bounded_and_expire(desk, monkeypatch):
    monkeypatch.setattr(token_identities, "MOST_PER_AGENT", 2)
    for token in ("A-1", "A-2", "A-3"):
        desk.now += 1
        await issue(desk, token)

    rows = await desk.store.read(lambda tx: [dict(row) for row in tx.rows("SELECT * FROM links")])
    assert len(rows) == 2
    assert "A-" not in str(rows)
    assert await are_one(desk, "A-2", "A-3")
    desk.now += token_identities.LIFETIME
    assert not await are_one(desk, "A-2", "A-3")
