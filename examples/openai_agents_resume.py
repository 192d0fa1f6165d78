"""An OpenAI Agents SDK run that pauses on a hold, and resumes from its state in a new process.

    pip install httpx openai-agents
    holdshort exec -- python openai_agents_resume.py run.json "Refund order 17."
    holdshort exec -- python openai_agents_resume.py run.json     # once a person has decided

The SDK pauses before a tool runs, so this asks ahead with the tool's request attached. That one
approval covers the request when the tool makes it.
"""

import asyncio
import json
import sys
from pathlib import Path

import httpx
from agents import Agent, RunContextWrapper, Runner, RunState, function_tool

from holdshort.client import AsyncClient, HoldshortError, Request, read_reply

holdshort = AsyncClient()


def refund_request(order: str, cents: int) -> Request:
    body = {"order": order, "cents": cents}
    return Request("POST", "https://shop.example.com/refunds", body=body)


async def is_gated(_: RunContextWrapper, arguments: dict, call_id: str) -> bool:
    return (await holdshort.preflight(refund_request(**arguments))).tier in (1, 2)


@function_tool(needs_approval=is_gated)
async def refund(order: str, cents: int) -> str:
    """Refund an order."""
    request = refund_request(order, cents)
    async with httpx.AsyncClient(timeout=60) as http:
        response = await http.request(request.method, request.url, json=request.body)
    reply = read_reply(response)
    return reply.message if reply.status else response.text


agent = Agent(name="Support", instructions="You handle refunds.", tools=[refund])


async def decide(state: RunState, holds: dict[str, str]) -> bool:
    """Give each paused call a hold, and then its decision. False if all are still waiting."""
    decided = False
    for call in state.get_interruptions():
        if call.call_id not in holds:
            request = refund_request(**json.loads(call.arguments))
            try:
                asked = await holdshort.request_approval(
                    "Refund an order", risk="A refund cannot be taken back.", request=request
                )
            except HoldshortError as refusal:  # such as a kill
                state.reject(call, rejection_message=str(refusal))
                return True
            holds[call.call_id] = asked.id
        hold = await holdshort.follow(holds[call.call_id])
        if hold.state == "approved":
            state.approve(call)
        elif hold.state != "pending":
            state.reject(call, rejection_message=hold.message)
        decided |= hold.state != "pending"
    return decided


async def run(task: str | None, saved: dict) -> dict:
    """What to save, or nothing once the run has finished."""
    start = task or await RunState.from_json(agent, saved["state"])
    holds = saved.get("holds", {})
    while isinstance(start, str) or await decide(start, holds):
        result = await Runner.run(agent, start)
        if not result.interruptions:
            print(result.final_output)
            return {}
        start = result.to_state()
    for call in start.get_interruptions():
        print(f"Paused on hold {holds[call.call_id]}")
    return {"state": start.to_json(), "holds": holds}


def main(name: str, task: str | None = None) -> None:
    file = Path(name)
    if file.exists() == bool(task):
        sys.exit("Give a task and a new file to start, or only a paused run's file to resume.")
    if paused := asyncio.run(run(task, {} if task else json.loads(file.read_text()))):
        file.write_text(json.dumps(paused))
    else:
        file.unlink(missing_ok=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
