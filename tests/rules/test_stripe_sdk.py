"""Every call that the stripe SDK can make is judged, and only known reads pass."""

import inspect
from urllib.parse import urlsplit

import pytest
import stripe

from holdshort.policy.loader import load_policy
from holdshort.request.http import Request

READS_BY_POST = {
    "POST /v1/invoices/create_preview",
    "POST /v1/tax/calculations",
}


class Captured(BaseException):
    """Carries a request out of the SDK, past its own error handling."""


class CapturingClient(stripe.HTTPClient):
    name = "capturing"

    def request(self, method, url, headers, post_data=None, **_):
        parts = urlsplit(url)
        target = f"{parts.path}?{parts.query}".rstrip("?")
        body = post_data.encode() if isinstance(post_data, str) else post_data or b""
        raise Captured(
            Request(
                method.upper(), "https", parts.hostname, 443, target, tuple(headers.items()), body
            )
        )

    request_stream = request


def methods_of(service):
    for name, method in inspect.getmembers(service, inspect.ismethod):
        if not name.startswith("_") and not name.endswith("_async"):
            yield method
    # The SDK loads the services under this one on first use, from a table in its module.
    for name in getattr(inspect.getmodule(service), "_subservices", ()):
        yield from methods_of(getattr(service, name))


def request_of(method):
    required = [
        {} if name == "params" else "id_1"
        for name, parameter in inspect.signature(method).parameters.items()
        if parameter.default is parameter.empty
    ]
    with pytest.raises(Captured) as captured:
        method(*required)
    return captured.value.args[0]


@pytest.fixture(scope="module")
def verdicts():
    client = stripe.StripeClient("sk_test_1", client_id="ca_1", http_client=CapturingClient())
    oauth = [client.oauth.token, client.oauth.deauthorize]
    methods = [*methods_of(client.v1), *methods_of(client.v2), *oauth]
    policy = load_policy(None)
    return {
        f"{request.method} {request.path}": policy.judge(request, "agent")
        for request in map(request_of, methods)
    }


def test_only_the_listed_calls_pass_without_being_a_get(verdicts):
    passing = {call for call, verdict in verdicts.items() if verdict.tier == 0}

    assert {call for call in passing if not call.startswith("GET ")} == READS_BY_POST
    assert {verdicts[call].effect for call in passing} == {"read"}


def test_every_get_passes(verdicts):
    gets = [call for call in verdicts if call.startswith("GET ")]

    assert len(gets) > 250
    assert [call for call in gets if verdicts[call].tier != 0] == []
