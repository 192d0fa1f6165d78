"""How long each client waits, and what it is told when one try has waited enough."""

import base64
import json
import time

import pytest

from holdshort.core.gate import client_timeouts
from holdshort.core.gate.refusal import Refusal, Status
from holdshort.policy.loader import load_policy
from holdshort.request.http import Request
from tests.support.waiting import PATIENCE, eventually

HALF_HOUR = 1800
KUBECTL = "kubectl/v1.34.3 (linux/amd64) kubernetes/df11db1"
AWS_CLI = "aws-cli/1.46.3 md/Botocore#1.43.62 ua/2.1 m/g,Z,D,b botocore/1.43.62"
BOTO3 = "Boto3/1.45.8 md/Botocore#1.45.8 Botocore/1.45.8"
PROVIDER = "APN/1.0 HashiCorp/1.0 Terraform/1.11.5 terraform-provider-aws/6.46.0 aws-sdk-go-v2/1.41"
SIGNED = {"Authorization": "AWS4-HMAC-SHA256 Credential=AKID/20260101/us-east-1/s3/aws4_request"}
URL = "https://shop.example.com/orders"


@pytest.fixture(scope="module")
def policy():
    return load_policy(None)


def post(headers, target="/"):
    return Request("POST", "https", "shop.example.com", 443, target, tuple(headers.items()))


def encoded(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def jwt(expires_in):
    claims = json.dumps({"sub": "agent", "exp": time.time() + expires_in})
    return f"Bearer {encoded('{"alg":"RS256"}')}.{encoded(claims)}.signature"


def signed_ago(seconds):
    return time.strftime("X-Amz-Date=%Y%m%dT%H%M%SZ", time.gmtime(time.time() - seconds))


@pytest.mark.parametrize(
    ("user_agent", "in_all", "this_try", "retries_on"),
    [
        ("curl/7.88.1", 25, 25, None),
        (BOTO3, 25, 25, 503),
        ("pnpm/9.1.0 npm/? node/v20.19.0 linux x64", 25, 25, None),
        (KUBECTL, HALF_HOUR, HALF_HOUR, 429),
        ("Helm/4.2.0", HALF_HOUR, HALF_HOUR, 429),
        (AWS_CLI, HALF_HOUR, 54, 503),
        (PROVIDER, HALF_HOUR, HALF_HOUR, 503),
        ("Terraform/1.9.0 terraform-provider-google/6.1.0", HALF_HOUR, HALF_HOUR, None),
        ("crane/v0.21.6 go-containerregistry/v0.21.6", HALF_HOUR, HALF_HOUR, None),
        ("git-lfs/3.7.1 (GitHub; linux amd64; go 1.25.3)", HALF_HOUR, 27, 429),
    ],
)
def test_tools_wait_for_as_long_as_they_can(policy, user_agent, in_all, this_try, retries_on):
    found = client_timeouts.of(post({"User-Agent": user_agent}), policy, None)

    assert (found.in_all, found.seconds, found.retries_on) == (in_all, this_try, retries_on)


def test_a_wait_that_the_operator_or_the_agent_sets_wins(tmp_path):
    (tmp_path / "policy.yaml").write_text("defaults: {wait: 25s}")
    policy, request = load_policy(tmp_path / "policy.yaml"), post({"User-Agent": AWS_CLI})

    assert client_timeouts.of(request, policy, None).seconds == 25
    assert client_timeouts.of(request, policy, configured=5).seconds == 5
    assert client_timeouts.of(request, policy, configured=5, asked=100).seconds == 100


@pytest.mark.parametrize(
    ("headers", "configured", "wait"),
    [
        ({}, 900, 900),
        ({"User-Agent": "PyGithub/Python"}, 25, 13),
        ({"User-Agent": "PyGithub/Python"}, 5, 5),
        ({"User-Agent": "Python/3.12.1 slackclient/3.53.0 Linux/6.1"}, 900, 27),
        ({"User-Agent": BOTO3}, 900, 54),
        ({"User-Agent": "Stripe/v1 PythonBindings/17.2.0"}, 900, 72),
        ({"User-Agent": "python-httpx/0.29.0"}, 25, 25),
        ({"User-Agent": "PyGithub/Python", "X-Stainless-Timeout": "100"}, 900, 90),
        ({"X-Stainless-Timeout": "600", "X-Stainless-Read-Timeout": "10.0"}, 25, 8),
        ({"X-Stainless-Timeout": "NOT_GIVEN", "X-Stainless-Read-Timeout": "1"}, 25, 0.5),
        ({"grpc-timeout": "10000m"}, 25, 8),
        ({"grpc-timeout": "1M"}, 900, 54),
        *[({"grpc-timeout": bad}, 25, 25) for bad in ("S", "10", "10x", "-1S", "nanS")],
        *[({"X-Stainless-Timeout": bad}, 25, 25) for bad in ("None", "nan", "inf", "0", "-3")],
    ],
)
def test_a_try_ends_before_a_known_timeout(policy, headers, configured, wait):
    assert client_timeouts.of(post(headers), policy, configured).seconds == wait


def test_a_try_ends_before_its_signature_or_token_does_whoever_set_the_wait(policy):
    def seconds(headers, target="/"):
        return client_timeouts.of(post(headers, target), policy, None, asked=3600).seconds

    eks = f"https://sts.amazonaws.com/?{signed_ago(600)}&X-Amz-Expires=60"

    assert seconds(SIGNED) == 235
    assert 80 < seconds({"Authorization": jwt(100)}) < 95
    assert 80 < seconds({}, f"/?{signed_ago(20)}&X-Amz-Expires=120") <= 95
    assert 280 < seconds({"Authorization": f"Bearer k8s-aws-v1.{encoded(eks)}"}) <= 295
    assert seconds({"Authorization": jwt(-100)}) == 3600
    assert seconds({}, "/?X-Amz-Date=never&X-Amz-Expires=1") == 3600


def test_a_client_that_states_its_timeout_hears_pending_before_the_configured_wait(agent, unique):
    reply = agent.post(URL, headers={"X-Stainless-Read-Timeout": "0.2"}, json=unique)

    assert (reply.status_code, reply.headers["holdshort-status"]) == (403, "pending")


def test_retries_join_the_hold_and_only_the_last_is_told_not_to_come_back(agent, admin, unique):
    def attempt(number):
        headers = {
            "User-Agent": AWS_CLI,
            "X-Stainless-Timeout": "0.02",
            "Amz-Sdk-Request": f"attempt={number}; max=3",
        }
        reply = agent.post(f"{URL}/{unique}", headers=headers)
        return reply.status_code, reply.headers.get("retry-after")

    assert [attempt(number) for number in (1, 2, 3)] == [(503, "5"), (503, "5"), (403, None)]
    assert len(admin.holds_on(unique)) == 1


def test_the_operators_wait_is_counted_over_all_tries(launch):
    headers = {"User-Agent": KUBECTL, "X-Stainless-Timeout": "0.2"}

    with launch(wait="0.25s").client(headers=headers) as agent:
        codes = [agent.post(URL).status_code for _ in range(4)]

    assert codes == [429, 429, 403, 429]


def test_an_expiring_token_does_not_spend_the_approval(agent, admin, origin, unique):
    def call(token):
        return agent.post(
            f"{URL}/{unique}", headers={"User-Agent": KUBECTL, "Authorization": token}
        )

    assert call(jwt(5)).status_code == 429
    admin.approve(admin.wait_for_hold(unique))
    origin.assert_untouched()

    assert call(renewed := jwt(600)).status_code == 200
    assert [each.header("authorization") for each in origin.requests] == [renewed]


def test_shutting_down_ends_a_long_wait_at_once(launch, background):
    product = launch(wait=None)
    with product.client(headers={"User-Agent": AWS_CLI}) as agent:
        call = background(agent.post, URL)
        product.admin.wait_for_hold()

        assert product.stop() == 0
        reply = call.result(PATIENCE)

    assert (reply.status_code, reply.headers["holdshort-status"]) == (403, "pending")


def test_an_agent_can_list_its_own_waiting_connections_only(
    product, agent, admin, background, unique
):
    def waiting(token=None, **query):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        reply = product.direct.get(f"{product.proxy_url}/v1/waiting", headers=headers, params=query)
        return reply.raise_for_status().json()["waiting"]

    call = background(agent.post, f"{URL}/{unique}")
    (client,) = waiting(wait=PATIENCE)
    hold = admin.wait_for_hold(unique)

    assert client["hold"] == hold["id"]
    assert waiting(product.person("agent", "other").token) == []
    assert waiting(after=client["cursor"] * 2) == []
    admin.approve(hold)
    call.result(PATIENCE)
    eventually(lambda: waiting() == [], "the list to empty")


def test_a_shorter_wait_that_the_agent_asks_for_wins_over_what_an_earlier_try_left():
    retries, call = client_timeouts.Retries(), ("fingerprint", None)
    long = client_timeouts.ClientTimeout(in_all=1800, per_try=27, retries_on=429)
    retries.answer(call, long, Refusal(Status.PENDING, "Wait."))

    assert retries.resume(call, client_timeouts.ClientTimeout(in_all=0)).seconds == 0


def test_a_pack_of_only_clients_needs_no_host(tmp_path):
    pack = "clients: [{user_agent: deploy/, wait: 10m, retries_on: '503'}]"
    (tmp_path / "deploy.yaml").write_text(pack)
    (tmp_path / "policy.yaml").write_text("packs: {deploy: {file: deploy.yaml}}")

    found = client_timeouts.of(
        post({"User-Agent": "deploy/1"}), load_policy(tmp_path / "policy.yaml"), None
    )

    assert (found.in_all, found.retries_on) == (600, 503)
