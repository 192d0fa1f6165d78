"""The recipes in examples/, each step in a new process, with a scripted model."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.client.warm_python import warm_python
from tests.support.origin import Answer, Pause
from tests.support.product import environment
from tests.support.waiting import PATIENCE

EXAMPLES = Path(__file__).parents[2] / "examples"
LIBRARIES = ["agents", "aiohttp", "httpx", "langgraph.graph", "openai.resources.responses"]
NOT_INHERITED = ("OPENAI_", "LANGCHAIN_", "LANGSMITH_")
REFUNDED = '{"refund": "re_1"}'


class Model:
    """OpenAI's Responses API. It calls a tool if it has one, and then repeats the tool's output."""

    def __init__(self, order):
        self.order, self.turns = order, 0

    def __call__(self, request):
        self.turns += 1
        asked = json.loads(request.body)
        if not asked.get("tools"):
            output = self._saying(f"Draft {self.turns}")
        elif result := asked["input"][-1].get("output"):
            output = self._saying(result)
        else:
            arguments = json.dumps({"order": self.order, "cents": 4900})
            call = {"call_id": f"call_{self.turns}", "name": "refund", "arguments": arguments}
            output = {"type": "function_call", "id": "fc_1", **call}
        response = {"id": f"resp_{self.turns}", "object": "response", "output": [output]}
        return Answer(json.dumps(response).encode())

    def _saying(self, text):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        message = {"role": "assistant", "status": "completed", "content": content}
        return {"type": "message", "id": "msg_1", **message}


@pytest.fixture
def model(origin, unique):
    origin.answer("/v1/responses", model := Model(unique))
    origin.answer("/refunds", Answer(REFUNDED.encode()))
    return model


@pytest.fixture(scope="module")
def variables(shared_product):
    inherited = environment().items()
    return {name: value for name, value in inherited if not name.startswith(NOT_INHERITED)} | {
        "HTTPS_PROXY": shared_product.proxy_url,
        "HTTP_PROXY": shared_product.proxy_url,
        "SSL_CERT_FILE": str(shared_product.ca_file),
        "OPENAI_API_KEY": "dummy",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
    }


@pytest.fixture(scope="module")
def run_warm(variables):
    with warm_python(LIBRARIES, variables) as run:
        yield run


@pytest.fixture
def run(model, variables, run_warm, tmp_path):
    def run(recipe, *arguments, cold=False):
        """A cold start costs seconds of imports, so only one resume of each recipe has one."""
        command = [str(EXAMPLES / recipe), *arguments]
        if not cold:
            return run_warm(command, tmp_path).strip()
        return subprocess.check_output(
            [sys.executable, *command], cwd=tmp_path, env=variables, text=True, timeout=PATIENCE * 3
        ).strip()

    return run


def writes(origin):
    """Whatever reached any host, but for the model's turns."""
    return [json.loads(each.body) for each in origin.requests if each.path != "/v1/responses"]


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def test_langgraph_sends_the_approved_draft_once(run, model, admin, origin, unique):
    before, step = len(admin.holds()), ("langgraph_interrupt.py", unique)
    paused = run(*step)
    hold = admin.wait_for_hold()
    assert paused == run(*step) == f"Paused on hold {hold['id']}"
    assert writes(origin) == []

    admin.approve(hold)
    assert run(*step, cold=True) == run(*step) == REFUNDED
    assert writes(origin) == [{"order": unique, "note": "Draft 1"}]
    assert (model.turns, len(admin.holds())) == (1, before + 1)


def test_langgraph_does_not_send_again_after_dying_in_the_send(
    run, admin, origin, unique, tmp_path, background
):
    step, checkpoints = ("langgraph_interrupt.py", unique), tmp_path / "checkpoints.sqlite"
    run(*step)
    admin.approve(admin.wait_for_hold())
    origin.answer("/refunds", Answer(REFUNDED.encode(), after=(pause := Pause())))
    sending = background(run, *step)
    origin.wait_for_request("/refunds")
    copy_database(checkpoints, tmp_path / "in-the-send.sqlite")
    pause.release()
    sending.result()

    copy_database(tmp_path / "in-the-send.sqlite", checkpoints)
    assert run(*step) == REFUNDED
    assert len(writes(origin)) == 1


def test_langgraph_sends_nothing_after_a_rejection(run, admin, origin, unique):
    run("langgraph_interrupt.py", unique)
    admin.reject(admin.wait_for_hold(), "Already refunded.")
    assert "Already refunded." in run("langgraph_interrupt.py", unique)
    assert writes(origin) == []


def test_the_agents_sdk_sends_the_approved_call_once(run, model, admin, origin, unique, tmp_path):
    before, step = len(admin.holds()), ("openai_agents_resume.py", "run.json")
    paused = run(*step, "Refund the order.")
    hold = admin.wait_for_hold()
    assert paused == run(*step) == f"Paused on hold {hold['id']}"
    assert writes(origin) == []

    admin.approve(hold)
    stale = (tmp_path / "run.json").read_text()
    assert run(*step, cold=True) == REFUNDED
    assert model.turns == 2

    (tmp_path / "run.json").write_text(stale)  # as if it had died just after the send
    assert "was sent" in run(*step)
    assert writes(origin) == [{"order": unique, "cents": 4900}]
    assert len(admin.holds()) == before + 1


def test_the_agents_sdk_tells_the_model_of_a_rejection(run, admin, origin):
    run("openai_agents_resume.py", "run.json", "Refund the order.")
    admin.reject(admin.wait_for_hold(), "Already refunded.")
    assert "Already refunded." in run("openai_agents_resume.py", "run.json")
    assert writes(origin) == []


def test_the_agents_sdk_tells_the_model_of_a_kill_and_does_not_pause(run, admin, origin, tmp_path):
    admin.kill()
    assert "kill switch" in run("openai_agents_resume.py", "run.json", "Refund the order.")
    assert writes(origin) == []
    assert not (tmp_path / "run.json").exists()
