"""Real, unmodified clients, each as a function that makes one write marked with a word.

Each finds the proxy in HTTPS_PROXY and trusts its CA by the means that docs/deploy.md gives. An
SDK is imported when it is used, as some take seconds. Retry settings are the SDK's own or higher.
"""

import asyncio
import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from tests.support.origin import Answer
from tests.support.waiting import PATIENCE

SHOP = "https://shop.example.com/orders"
MCP = "https://mcp.example.com/mcp"
OK = "from-origin"


class Failed(Exception):
    """A client with no exceptions of its own reported a failure, with this text."""


@dataclass(frozen=True)
class Sdk:
    write: Callable[[str], str]
    trusts: str
    """The variable that names the CA's file."""
    answer: Answer | Callable


SDKS = {}


def sdk(trusts, answer, content_type="application/json"):
    if not callable(answer):
        body = answer if isinstance(answer, str) else json.dumps(answer)
        answer = Answer(body.encode(), headers={"content-type": content_type, "etag": OK})

    def register(write):
        SDKS[write.__name__] = Sdk(write, trusts, answer)
        return write

    return register


@sdk("TEST_CA_FILE", {"id": OK, "object": "refund"})
def stripe(word):
    import stripe

    usual, stripe.ca_bundle_path = stripe.ca_bundle_path, os.environ["TEST_CA_FILE"]
    try:
        client = stripe.StripeClient("sk_test_1", max_network_retries=2)
        return client.v1.refunds.create({"charge": word, "amount": 4900}).id
    finally:
        stripe.ca_bundle_path = usual


def aws(service):
    import boto3

    session = boto3.Session("AKIDEXAMPLE", "not-a-secret", region_name="eu-west-1")
    return session.client(service)


def aws_xml(body):
    return sdk("AWS_CA_BUNDLE", body, "text/xml")


@aws_xml("")
def s3(word):
    return aws("s3").put_object(Bucket="reports", Key=word, Body=b"a,b\n1,2\n")["ETag"]


@aws_xml(f"<R><SendRawEmailResult><MessageId>{OK}</MessageId></SendRawEmailResult></R>")
def ses_raw_mail(word):
    from email.message import EmailMessage
    from email.utils import formatdate, make_msgid

    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "shop@example.com", "buyer@example.com", word
    mail["Date"], mail["Message-ID"] = formatdate(), make_msgid(domain="example.com")
    mail.set_content("Your invoice is attached.")
    mail.add_attachment(b"total,49\n", maintype="text", subtype="csv", filename="invoice.csv")
    return aws("ses").send_raw_email(RawMessage={"Data": mail.as_bytes()})["MessageId"]


@sdk("AWS_CA_BUNDLE", {"Attributes": {"id": {"S": OK}}})
def dynamodb(word):
    answer = aws("dynamodb").put_item(TableName="orders", Item={"id": {"S": word}})
    return answer["Attributes"]["id"]["S"]


@aws_xml(f"<R><reservationId>{OK}</reservationId></R>")
def ec2(word):
    return aws("ec2").run_instances(ImageId=f"ami-{word}", MinCount=1, MaxCount=1)["ReservationId"]


@sdk("AWS_CA_BUNDLE", {"FunctionName": OK})
def aws_lambda(word):
    return aws("lambda").update_function_configuration(FunctionName=word, Timeout=9)["FunctionName"]


@sdk("SSL_CERT_FILE", {"id": OK})
def openai_upload(word):
    import openai

    with openai.OpenAI(api_key="dummy", base_url="https://api.openai.com/v1") as client:
        return client.files.create(file=(f"{word}.jsonl", b'{"a": 1}\n'), purpose="batch").id


@sdk("SSL_CERT_FILE", {"id": OK})
def anthropic(word):
    import anthropic

    with anthropic.Anthropic(api_key="dummy", base_url="https://api.anthropic.com") as client:
        return client.messages.batches.delete(f"msgbatch_{word}").id


@sdk("SSL_CERT_FILE", {"ok": True, "ts": OK})
def slack(word):
    from slack_sdk import WebClient

    return WebClient("dummy").chat_postMessage(channel="C1", text=word)["ts"]


@sdk("REQUESTS_CA_BUNDLE", {"title": OK, "url": "https://api.github.com/repos/octo/shop/issues/1"})
def pygithub(word):
    from github import Auth, Github

    with Github(auth=Auth.Token("dummy"), lazy=True) as client:
        return client.get_repo("octo/shop").create_issue(word).title


@sdk("REQUESTS_CA_BUNDLE", {"sid": OK})
def twilio(word):
    from twilio.rest import Client

    messages = Client("AC1", "dummy").messages
    return messages.create(to="+15005550001", from_="+15005550006", body=word).sid


@sdk("SSL_CERT_FILE", OK)
def sendgrid(word):
    from sendgrid import Mail, SendGridAPIClient

    mail = Mail("shop@example.com", "buyer@example.com", word, "Your order has shipped.")
    return SendGridAPIClient("dummy").send(mail).body.decode()


@sdk("TEST_CA_FILE", {"kind": "Status", "message": OK})
def kubernetes(word):
    from kubernetes import client, config

    cluster = {
        "server": "https://k8s.example.com",
        "certificate-authority": os.environ["TEST_CA_FILE"],
    }
    kubeconfig = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "agent"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "agent", "user": {"token": "dummy"}}],
    }
    settings = client.Configuration(proxy=os.environ["HTTPS_PROXY"])
    config.load_kube_config_from_dict(kubeconfig, client_configuration=settings)
    with client.ApiClient(settings) as api:
        answer = client.CoreV1Api(api).delete_namespaced_config_map(word, "shop")
        return answer["message"] if isinstance(answer, dict) else answer.message


@sdk("REQUESTS_CA_BUNDLE", OK)
def requests(word):
    import requests

    answer = requests.post(SHOP, json={"item": word}, timeout=PATIENCE)
    answer.raise_for_status()
    return answer.text


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    if done.returncode:
        raise Failed(done.stdout + done.stderr)
    return done.stdout


@sdk("SSL_CERT_FILE", OK)
def curl(word):
    return run("curl", "--disable", "-sS", "--fail-with-body", "--retry", "2", "-d", word, SHOP)


# Debian's node-undici, since Node 20's own fetch takes no proxy.
_FETCH = """
process.env.NODE_PATH = "/usr/share/nodejs";
require("module").Module._initPaths();
const { fetch, ProxyAgent } = require("undici");
const [url, body] = process.argv.slice(1);
const dispatcher = new ProxyAgent(process.env.HTTPS_PROXY);
fetch(url, { method: "POST", body, dispatcher }).then(async (answer) => {
  const text = await answer.text();
  process.stdout.write(answer.ok ? text : answer.statusText, () => process.exit(answer.ok ? 0 : 1));
});
"""


@sdk("NODE_EXTRA_CA_CERTS", OK)
def node(word):
    return run("node", "--eval", _FETCH, SHOP, word)


def mcp_server(request):
    if request.method != "POST":
        return Answer(b"", status=405)
    call = json.loads(request.body)
    if "id" not in call:
        return Answer(b"", status=202)
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "shop", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": "refund", "inputSchema": {"type": "object"}}],
            "ttlMs": 0,
            "cacheScope": "private",
        },
        "tools/call": {"content": [{"type": "text", "text": OK}]},
    }[call["method"]] | {"resultType": "complete"}
    return Answer(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}).encode())


def call_tool(word, mode, url=MCP):
    from mcp import Client

    async def call():
        async with Client(url, mode=mode) as client:
            return await client.call_tool("refund", {"order": word})

    result = asyncio.run(call())
    if result.is_error:
        raise Failed(result.content[0].text)
    return result.content[0].text


@sdk("SSL_CERT_FILE", mcp_server)
def mcp_2026(word):
    return call_tool(word, "2026-07-28")


@sdk("SSL_CERT_FILE", mcp_server)
def mcp_2025(word):
    return call_tool(word, "legacy")
