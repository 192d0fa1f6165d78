"""The recipes in examples/, each step in a new process, with a scripted model."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.origin import Answer
from tests.support.product import environment
from tests.support.waiting import PATIENCE

EXAMPLES = Path(__file__).parents[2] / "examples"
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


@pytest.fixture
def run(product, model, tmp_path):
    variables = environment(
        HTTPS_PROXY=product.proxy_url,
        HTTP_PROXY=product.proxy_url,
        SSL_CERT_FILE=product.ca_file,
        OPENAI_API_KEY="dummy",
        OPENAI_AGENTS_DISABLE_TRACING="1",
        LANGSMITH_TRACING="false",
    )

    def run(recipe, *arguments):
        done = subprocess.run(
            [sys.executable, EXAMPLES / recipe, *arguments],
            cwd=tmp_path,
            env=variables,
            capture_output=True,
            text=True,
            timeout=PATIENCE * 3,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


def writes(origin):
    """Whatever reached any host, but for the model's turns."""
    return [json.loads(each.body) for each in origin.requests if each.path != "/v1/responses"]


def test_langgraph_sends_the_approved_draft_once(run, model, admin, origin, unique):
    before, step = len(admin.holds()), ("langgraph_interrupt.py", unique)
    paused = run(*step)
    hold = admin.wait_for_hold()
    assert paused == run(*step) == f"Paused on hold {hold['id']}"
    assert writes(origin) == []

    admin.approve(hold)
    assert run(*step) == REFUNDED
    assert writes(origin) == [{"order": unique, "note": "Draft 1"}]
    assert (model.turns, len(admin.holds())) == (1, before + 1)


def test_langgraph_sends_nothing_after_a_rejection(run, admin, origin, unique):
    run("langgraph_interrupt.py", unique)
    admin.reject(admin.wait_for_hold(), "Already refunded.")
    assert "Already refunded." in run("langgraph_interrupt.py", unique)
    assert writes(origin) == []


def test_the_agents_sdk_sends_the_approved_call_once(run, model, admin, origin, unique):
    before, step = len(admin.holds()), ("openai_agents_resume.py", "run.json")
    paused = run(*step, "Refund the order.")
    hold = admin.wait_for_hold()
    assert paused == run(*step) == f"Paused on hold {hold['id']}"
    assert writes(origin) == []

    admin.approve(hold)
    assert run(*step) == REFUNDED
    assert writes(origin) == [{"order": unique, "cents": 4900}]
    assert (model.turns, len(admin.holds())) == (2, before + 1)


def test_the_agents_sdk_tells_the_model_of_a_rejection(run, admin, origin):
    run("openai_agents_resume.py", "run.json", "Refund the order.")
    admin.reject(admin.wait_for_hold(), "Already refunded.")
    assert "Already refunded." in run("openai_agents_resume.py", "run.json")
    assert writes(origin) == []
