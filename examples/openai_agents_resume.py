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

from holdshort.client import AsyncClient, Request, read_reply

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


async def decide(state: RunState, holds: dict[str, str]) -> None:
    """Give each paused call its hold's decision. One that is still pending stays paused."""
    for call in state.get_interruptions():
        hold = await holdshort.follow(holds[call.call_id])
        if hold.state == "approved":
            state.approve(call)
        elif hold.state != "pending":
            state.reject(call, rejection_message=hold.message)


async def run(task: str | None, saved: dict) -> dict:
    holds, start = saved.get("holds", {}), task
    if saved:
        start = await RunState.from_json(agent, saved["state"])
        await decide(start, holds)
    result = await Runner.run(agent, start)
    for call in result.interruptions:
        if call.call_id not in holds:
            hold = await holdshort.request_approval(
                "Refund an order",
                risk="A refund cannot be taken back.",
                request=refund_request(**json.loads(call.arguments)),
            )
            holds[call.call_id] = hold.id
        print(f"Paused on hold {holds[call.call_id]}")
    if not result.interruptions:
        print(result.final_output)
    return {"state": result.to_state().to_json(), "holds": holds} if result.interruptions else {}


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
