"""What `signin` refuses, and what is refused of a provider that misbehaves."""

import asyncio
import json
import ssl

import pytest
from aiohttp import web

from holdshort.auth.oidc import fetching, jwts, service
from holdshort.auth.oidc.errors import ProviderDown
from holdshort.auth.oidc.provider import Provider
from holdshort.base.errors import HoldshortError
from holdshort.policy.loader import load_policy

SIGNIN = {"issuer": "https://login.example.com", "client_id": "inbox", "roles": {"admin": "sre"}}


@pytest.mark.parametrize(
    ("change", "inbox", "words"),
    [
        ({"issuer": "http://login.example.com"}, "", '"issuer" must be https'),
        ({"name_claim": "preferred_username"}, "", "choose their own"),
        ({"roles": {}}, "", "gives nobody a role"),
        ({"roles": {"agent": "bots"}}, "", 'unknown key "agent"'),
        ({"groups": {"a/b": "sre"}}, "", 'group "a/b"'),
        ({"scopes": "email groups"}, "", "as a list"),
        ({"client_secret": "hunter2-hunter2"}, "", "never written here"),
        ({"client_secret": {"env": "NOT_SET"}}, "https://a.test", "NOT_SET is missing"),
        ({}, "http://inbox.example.com", "--public-url must be https"),
    ],
)
def test_a_setting_that_cannot_be_safe_stops_the_start(tmp_path, change, inbox, words):
    (tmp_path / "policy.yaml").write_text(json.dumps({"signin": SIGNIN | change}))

    with pytest.raises(HoldshortError, match=words) as raised:
        service.check(load_policy(tmp_path / "policy.yaml"), inbox)

    assert "hunter2" not in str(raised.value)


def test_weak_shared_and_malformed_keys_are_left_out():
    good = jwts.JWKRegistry.generate_key("EC", "P-256").as_dict(private=False)
    weak = {"kty": "RSA", "e": "AQAB", "n": "_" * 171}
    odd = [None, "key", {}, {"kty": "new"}, {"kty": "oct", "k": "A" * 43}, good | {"use": "enc"}]

    assert [key["x"] for key in jwts.import_keys([*odd, weak, good])] == [good["x"]]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("redirect", "answered 302"),
        ("huge", "more than 512 KiB"),
        ("page", "no JSON object"),
        ("no keys", "gives no jwks_uri"),
        ("plain", "token_endpoint is not https"),
        ("silence", "did not answer"),
    ],
)
async def test_a_provider_that_misbehaves_is_refused_and_not_pestered(monkeypatch, fault, words):
    asked = []

    async def answer(request):
        asked.append(request.path)
        said = {"issuer": issuer, "keys": [], "jwks_uri": issuer, "authorization_endpoint": issuer}
        if fault == "silence":
            await asyncio.Event().wait()
        return {
            "redirect": web.Response(status=302, headers={"Location": "/elsewhere"}),
            "huge": web.Response(body=b" " * (fetching.LARGEST_ANSWER + 1)),
            "page": web.Response(text="<html>"),
            "no keys": web.json_response({"issuer": issuer}),
            "plain": web.json_response(said | {"token_endpoint": "http://login.example.com"}),
        }[fault]

    if fault == "silence":
        monkeypatch.setattr(fetching, "TIMEOUT_SECONDS", 0.2)
    runner = web.ServerRunner(web.Server(answer, handler_cancellation=True))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    issuer = f"http://127.0.0.1:{runner.addresses[0][1]}"
    provider = Provider(issuer, fetching.Fetcher(ssl.create_default_context))

    for _ in range(3):
        with pytest.raises(ProviderDown, match=words):
            await provider.published()

    await runner.cleanup()
    assert asked.count("/.well-known/openid-configuration") <= 1
    assert "/elsewhere" not in asked
