"""An OpenAI-compatible endpoint on an Origin."""

import json

from tests.support.origin import Answer

ROUTE = "/v1/chat/completions"
KEY = "test-key-of-the-evaluator"


def rating(risk="low", confidence=0.9, note="Check the quantity."):
    return json.dumps({"note": note, "risk": risk, "confidence": confidence})


def completion(content, finish_reason="stop", **options):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content},
    }
    head = {"id": "c1", "object": "chat.completion", "created": 1, "model": "what-it-calls-itself"}
    return Answer(json.dumps({**head, "choices": [choice]}).encode(), **options)


def settings(origin, **more):
    return {"url": f"http://{origin.address}/v1", "model": "judge-1", **more}


def questions(origin):
    return [json.loads(each.body) for each in origin.requests if each.path == ROUTE]
