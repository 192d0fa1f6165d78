"""A LangGraph run that pauses on a hold, and resumes from its checkpoint in a new process.

    pip install httpx langgraph langgraph-checkpoint-sqlite openai
    holdshort exec -- python langgraph_interrupt.py ORDER     # again, once a person has decided

It just makes its call, and interrupts if Holdshort answers `pending`.
"""

import sys
from typing import Literal, TypedDict

import httpx
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from holdshort.client import Client, read_reply

REFUNDS = "https://shop.example.com/refunds"


class State(TypedDict, total=False):
    order: str
    note: str
    hold: str
    result: str


def draft(state: State) -> State:
    """A node of its own, so that a resumed run sends the very words that were approved."""
    from openai import OpenAI

    prompt = f"Write one line to go with the refund of order {state['order']}."
    return {"note": OpenAI().responses.create(model="gpt-5", input=prompt).output_text}


def refund(state: State) -> Command[Literal["pause"]]:
    response = httpx.post(
        REFUNDS,
        json={"order": state["order"], "note": state["note"]},
        # With the key, a run that dies just after the send gets that answer when it tries again.
        headers={"Holdshort-Wait": "0", "Idempotency-Key": f"refund-{state['order']}"},
        timeout=30,
    )
    reply = read_reply(response)
    if reply.status == "pending":
        return Command(update={"hold": reply.hold}, goto="pause")
    return Command(update={"result": reply.message if reply.status else response.text})


def pause(state: State) -> Command[Literal["refund"]]:
    interrupt(state["hold"])
    hold = Client().follow(state["hold"])
    if hold.state in ("pending", "approved", "superseded"):
        return Command(goto="refund")
    return Command(update={"result": hold.message})


def main(order: str) -> None:
    steps = StateGraph(State).add_node(draft).add_node(refund).add_node(pause)
    steps.add_edge(START, "draft").add_edge("draft", "refund")
    with SqliteSaver.from_conn_string("checkpoints.sqlite") as checkpoints:
        graph = steps.compile(checkpointer=checkpoints)
        thread = {"configurable": {"thread_id": order}}
        saved = graph.get_state(thread)
        if saved.interrupts:
            state = graph.invoke(Command(resume=True), thread, durability="sync")
        else:
            start = None if saved.values else {"order": order}
            state = graph.invoke(start, thread, durability="sync")
    print(state["result"] if "result" in state else f"Paused on hold {state['hold']}")


if __name__ == "__main__":
    main(sys.argv[1])
