"""Finding the proxy, keeping its credential, and answers that today's proxy never gives."""

import json
import re
import signal
import socket
import subprocess
import sys
import traceback
from base64 import b64encode
from pathlib import Path

import aiohttp
import pytest

import holdshort.client
from holdshort.client import AsyncClient, Client, HoldshortError, Outcome, Request
from holdshort.core.holds.model import State
from tests.support.origin import Answer, Origin, Pause
from tests.support.product import environment
from tests.support.waiting import PATIENCE

SECRET = "hst_secret"
BASIC = b64encode(f"agent:{SECRET}".encode()).decode()
HOLD = {"id": "h_1", "kind": "request", "state": "pending", "message": "Waiting."}


@pytest.fixture
def mock():
    """It stands in for the proxy."""
    with Origin() as mock:
        answer_with(mock, HOLD)
        yield mock


def answer_with(mock, document):
    mock.answer(None, Answer(json.dumps(document).encode()))


def assert_keeps_the_secret(error):
    shown = "".join(traceback.format_exception(error)) + repr(error) + repr(error.__context__)
    assert SECRET not in shown
    assert BASIC not in shown


def test_importing_it_loads_only_the_standard_library():
    code = "import sys; had = set(sys.modules); import holdshort.client; print(*{*sys.modules}-had)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    foreign = {name for name in loaded if name.split(".")[0] not in sys.stdlib_module_names}
    assert {name for name in foreign if "holdshort.client._" not in name} == {
        "holdshort",
        "holdshort.client",
    }


def test_the_manual_lists_exactly_the_public_names():
    manual = (Path(__file__).parents[2] / "docs/agents.md").read_text()
    paragraph = manual.partition("## What is public\n\n")[2].partition("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", paragraph)) == sorted(holdshort.client.__all__)


@pytest.mark.parametrize(
    "name", ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
)
def test_each_usual_variable_names_the_proxy_despite_no_proxy(mock, monkeypatch, name):
    monkeypatch.setenv("https_proxy", "")
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv(name, f"agent:hst%5Fsecret@{mock.address}/")
    Client().follow("h_1", wait=1.5)
    assert mock.seen() == ["GET http://holdshort.internal/v1/holds/h_1?wait=1.500"]
    assert mock.requests[0].header("Proxy-Authorization") == f"Basic {BASIC}"


def test_the_argument_comes_first_and_then_the_proxy_for_https(monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("HTTPS_PROXY", f"http://agent:{SECRET}@127.0.0.1:2")
    assert repr(Client()) == "<Client of http://127.0.0.1:2>"
    assert repr(AsyncClient("[::1]:3")) == "<AsyncClient of http://[::1]:3>"


def test_with_no_proxy_it_calls_the_apis_name_as_under_capture(mock, monkeypatch):
    def resolve(host, port, *_, **__):
        assert (host, port) == ("holdshort.internal", 80)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", mock.port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr("aiohttp.connector.DefaultResolver", aiohttp.ThreadedResolver)
    assert Client().follow("h_1").id == "h_1"
    assert mock.seen() == ["GET /v1/holds/h_1"]


@pytest.mark.parametrize(
    "url", ["http://agent:{}", "socks5://a:{}@b", "http://a:{}@[b", "http://a:1/{}@b", "http://{}@"]
)
def test_a_bad_proxy_is_named_by_its_variable_alone(monkeypatch, url):
    monkeypatch.setenv("HTTPS_PROXY", url.format(SECRET))
    with pytest.raises(ValueError, match="HTTPS_PROXY is not a proxy's URL") as raised:
        Client()
    assert_keeps_the_secret(raised.value)


@pytest.mark.parametrize(
    ("answer", "code", "message"),
    [
        (Answer(hang_up=True), None, "No answer from Holdshort"),
        (Answer(after=Pause()), None, "0.5 seconds passed"),
        (Answer(b"no", headers={"content-encoding": "gzip"}), None, "No answer from Holdshort"),
        (Answer(BASIC.encode(), 502), 502, "not as Holdshort does"),
        (Answer(b"<html>"), 200, "not as Holdshort does"),
        (Answer(b"[]"), 200, "not as Holdshort does"),
        (Answer(b"", 302, {"location": "/"}), 302, "not as Holdshort does"),
    ],
)
def test_a_failure_says_why_and_keeps_the_secret(mock, answer, code, message):
    mock.answer(None, answer)
    client = Client(f"http://agent:{SECRET}@{mock.address}", timeout=PATIENCE if code else 0.5)
    for call in (client.follow, client.collect):
        with pytest.raises(HoldshortError, match=message) as raised:
            call("h_1")
        assert raised.value.code == code
        assert_keeps_the_secret(raised.value)


def test_a_request_does_not_show_what_may_hold_a_credential():
    request = Request("POST", f"https://a/{SECRET}", headers={"X-Key": SECRET}, body=SECRET)
    assert SECRET not in repr(request)


def test_new_fields_and_values_are_kept_and_a_new_state_is_unknown(mock):
    answer_with(mock, HOLD | {"kind": "batch", "state": "deferred", "raw": 1, "until": "May"})
    hold = Client(mock.address).follow("h_1")
    assert (hold.kind, hold.state, hold.raw["until"]) == ("batch", "deferred", "May")
    assert hold.outcome is Outcome.UNKNOWN


def test_every_state_of_today_is_known():
    holds = [holdshort.client.Hold(**HOLD | {"state": state}, raw={}) for state in State]
    unknown = {hold.state for hold in holds if hold.outcome is Outcome.UNKNOWN}
    assert unknown == {State.SENDING, State.UNKNOWN}


@pytest.mark.parametrize(
    ("hold", "wait"),
    [(None, 0), ("", 0), ("../gates", 0), ("h_1", -1), ("h_1", 3601), ("h_1", float("nan"))],
)
def test_a_bad_id_or_wait_is_refused_before_any_call(mock, hold, wait):
    with pytest.raises(ValueError, match="wait takes" if wait else "hold takes"):
        Client(mock.address).follow(hold, wait=wait)
    mock.assert_untouched()


def test_no_timeout_is_refused():
    with pytest.raises(ValueError, match="timeout takes"):
        Client(timeout=0)


def test_ctrl_c_ends_a_blocking_wait(mock):
    mock.answer(None, Answer(after=Pause()))
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from holdshort.client import Client; Client().follow('h_1', wait=600)"
    )
    variables = environment(HTTPS_PROXY=mock.address)
    agent = subprocess.Popen([sys.executable, "-c", code], env=variables, stderr=subprocess.PIPE)
    try:
        mock.wait_until(lambda: mock.requests, "the call")
        agent.send_signal(signal.SIGINT)
        assert agent.communicate(timeout=PATIENCE)[1].endswith(b"KeyboardInterrupt\n")
    finally:
        agent.kill()
