"""Real, unmodified clients over TLS: each one reads, and has a write meet every outcome."""

import json
import os
import subprocess

import boto3
import botocore.config
import botocore.exceptions
import pytest
import stripe

from tests.support.addon import both_listeners
from tests.support.origin import Answer
from tests.support.product import environment
from tests.support.requirements import requires
from tests.support.waiting import PATIENCE


class Refused(Exception):
    """The client reported a failure to its caller. The argument is the reply's headers."""

    def header(self, name):
        return {key.lower(): value for key, value in self.args[0].items()}.get(name)


class Stripe:
    answer = Answer(b'{"id": "from-origin", "object": "refund"}')
    version = "HTTP/1.1"

    def __init__(self, product, monkeypatch):
        monkeypatch.setattr(stripe, "ca_bundle_path", str(product.ca_file))
        transport = stripe.RequestsClient(proxy=product.proxy_url, timeout=PATIENCE)
        self._sdk = stripe.StripeClient("sk_test_1", http_client=transport, max_network_retries=2)

    def read(self):
        return self._sdk.v1.refunds.retrieve("re_1").id

    def write(self, word):
        try:
            return self._sdk.v1.refunds.create({"charge": word, "amount": 4900}).id
        except stripe.StripeError as error:
            raise Refused(error.headers) from error

    def body(self, word):
        return f"charge={word}&amount=4900".encode()


class Boto3:
    answer = Answer(b"", headers={"etag": "from-origin"})
    version = "HTTP/1.1"

    def __init__(self, product, monkeypatch):
        monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_CA_BUNDLE", str(product.ca_file))
        config = botocore.config.Config(proxies={"https": product.proxy_url}, read_timeout=PATIENCE)
        session = boto3.Session("AKIDEXAMPLE", "not-a-secret", region_name="eu-west-1")
        self._sdk = session.client("s3", config=config)
        self._sdk.meta.events.register("before-send", self._note_body)

    def _note_body(self, request, **_):
        if hasattr(request.body, "read"):
            self._sent = request.body.read()
            request.body.seek(0)

    def read(self):
        return self._sdk.get_object(Bucket="reports", Key="q3.csv")["ETag"]

    def write(self, word):
        try:
            return self._sdk.put_object(Bucket="reports", Key=word, Body=word.encode())["ETag"]
        except botocore.exceptions.ClientError as error:
            raise Refused(error.response["ResponseMetadata"]["HTTPHeaders"]) from error

    def body(self, word):
        assert word.encode() in self._sent
        return self._sent  # the SDK wraps the object in aws-chunked framing


class Curl:
    answer = Answer(b"from-origin")
    version = "HTTP/1.1"
    flag = "--http1.1"

    def __init__(self, product, monkeypatch):
        self._command = ["curl", "--disable", "--silent", "--fail", self.flag]
        self._command += ["--proxy", product.proxy_url, "--cacert", product.ca_file]
        self._command += ["--write-out", "%{stderr}%{header_json}"]

    def _run(self, *arguments):
        command = [*self._command, *arguments, "https://shop.example.com/orders"]
        done = subprocess.run(
            command, env=environment(), capture_output=True, text=True, timeout=PATIENCE
        )
        if done.returncode != 0:
            raise Refused({name: values[0] for name, values in json.loads(done.stderr).items()})
        return done.stdout

    def read(self):
        return self._run()

    def write(self, word):
        return self._run("--data-binary", self.body(word))

    def body(self, word):
        return f"item={word}&note=two%20words".encode()


class CurlHttp2(Curl):
    version = "HTTP/2"
    flag = "--http2"


pytestmark = pytest.mark.parametrize(
    "kind",
    [
        Stripe,
        Boto3,
        pytest.param(Curl, marks=requires("curl")),
        pytest.param(CurlHttp2, marks=requires("curl")),
    ],
)


@pytest.fixture
def client(kind, product, monkeypatch):
    product.origin.answer(None, kind.answer)
    return kind(product, monkeypatch)


def refusal(call):
    with pytest.raises(Refused) as raised:
        call.result()
    return raised.value


def test_a_read_passes_at_once(client, origin, admin):
    before = len(admin.holds())

    assert client.read() == "from-origin"

    assert [(r.method, r.version) for r in origin.requests] == [("GET", client.version)]
    assert len(admin.holds()) == before


@both_listeners
def test_an_approved_write_arrives_once_and_unchanged(client, origin, admin, background, unique):
    call = background(client.write, unique)
    hold = admin.wait_for_hold()
    origin.assert_untouched()

    admin.approve(hold).raise_for_status()

    assert call.result() == "from-origin"
    admin.wait_for(hold, state="sent")
    assert [(r.body, r.version) for r in origin.requests] == [(client.body(unique), client.version)]


@both_listeners
def test_a_rejected_write_fails_and_opens_no_connection(client, origin, admin, background, unique):
    call = background(client.write, unique)
    hold = admin.wait_for_hold()

    admin.reject(hold).raise_for_status()

    refused = refusal(call)
    assert refused.header("holdshort-status") == "rejected"
    assert refused.header("holdshort-hold") == hold["id"]
    assert admin.holds(state="pending") == []
    origin.assert_untouched()


def test_a_killed_write_fails_and_opens_no_connection(client, origin, admin, background, unique):
    call = background(client.write, unique)
    admin.wait_for_hold()

    admin.kill().raise_for_status()

    assert refusal(call).header("holdshort-status") == "killed"
    origin.assert_untouched()


def test_an_unanswered_write_fails_and_opens_no_connection(
    kind, impatient, monkeypatch, background, unique
):
    refused = refusal(background(kind(impatient, monkeypatch).write, unique))

    hold = impatient.admin.wait_for_hold()  # only one, so the client did not retry by itself
    assert refused.header("holdshort-status") == "pending"
    assert refused.header("holdshort-hold") == hold["id"]
    impatient.origin.assert_untouched()
