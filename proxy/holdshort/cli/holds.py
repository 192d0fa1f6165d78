"""`holdshort list`, `show`, `approve`, `reject` and `revoke`."""

from typing import Annotated

import typer

from holdshort.base.text import inert
from holdshort.cli import tasks, terminal
from holdshort.cli.api import AdminApi, ApiDocument, hold_path
from holdshort.cli.exits import Exit, Failure
from holdshort.cli.grants import suggestion_outcome
from holdshort.cli.options import DEFAULT_URL, Json, OnlyAgent, Reason, Url, UrlCa
from holdshort.cli.text import hold_text

HoldId = Annotated[str, typer.Argument(metavar="ID", help="The hold, from `holdshort list`.")]


def list_(
    state: Annotated[
        str | None,
        typer.Option(metavar="NAME", show_default="pending", help="Only holds in this state."),
    ] = None,
    every_state: Annotated[bool, typer.Option("--all", help="Holds in every state.")] = False,
    agent: OnlyAgent = None,
    host: Annotated[str | None, typer.Option(metavar="NAME", help="Only to this host.")] = None,
    tier: Annotated[int | None, typer.Option(metavar="N", help="Only at this tier.")] = None,
    as_json: Json = False,
    url: Url = DEFAULT_URL,
    url_ca: UrlCa = None,
) -> None:
    """List the holds that await a decision, newest first."""
    if state and every_state:
        raise Failure(Exit.USAGE, "Give --state or --all, not both.")
    state = None if every_state else state or "pending"
    holds = list(
        AdminApi(url, url_ca).listed("holds", state=state, agent=agent, host=host, tier=tier)
    )
    if as_json:
        terminal.say_json({"holds": holds})
    elif holds:
        hold_text.say_list(holds, with_state=state != "pending")
    else:
        terminal.say(f"No {state} holds." if state else "No holds.")


def show(
    hold_id: HoldId,
    body: Annotated[bool, typer.Option("--body", help="Print only the body, in full.")] = False,
    raw: Annotated[
        bool, typer.Option("--raw", help="As --body, but with nothing escaped: for a file.")
    ] = False,
    as_json: Json = False,
    url: Url = DEFAULT_URL,
    url_ca: UrlCa = None,
) -> None:
    """Show a hold, and the request that it would send or the question that it asks."""
    if as_json and (body or raw):
        raise Failure(Exit.USAGE, "Give --json or --body, not both.")
    api = AdminApi(url, url_ca)
    hold = api.get(hold_path(hold_id), "digest")
    if as_json:
        terminal.say_json(hold)
    elif body or raw:
        if hold["kind"] != "request":
            raise Failure(Exit.FAILED, f"Hold {hold['id']} has no request, and so no body.")
        # Printing nothing would look like an empty body.
        if hold["request"] and (why := hold["request"]["unreadable"]):
            raise Failure(Exit.FAILED, f"The body cannot be shown: {why}")
        whole = api.download(f"{hold_path(hold_id)}/body")
        if raw:
            terminal.write(whole)
        else:
            text = inert(whole.decode(errors="backslashreplace"), keep="\n\t")
            terminal.write(text.removesuffix("\n").encode() + b"\n")
    else:
        grant = hold["grant"] and api.get(f"/v1/grants/{hold['grant']}", "person")
        hold_text.say_hold(hold, grant)


def approve(
    hold_id: HoldId,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why. Tier 2 needs one.")
    ] = None,
    digest: Annotated[
        str | None,
        typer.Option(metavar="HEX", help="Approve only if the hold has this digest, from `show`."),
    ] = None,
    task: tasks.Task = False,
    scope: tasks.Scope = None,
    effect: tasks.Effects = None,
    count: tasks.Count = None,
    duration: tasks.Duration = None,
    as_json: Json = False,
    url: Url = DEFAULT_URL,
    url_ca: UrlCa = None,
) -> None:
    """Approve a hold, so that its request is sent once."""
    bounds = tasks.bounds(task, scope=scope, effects=effect, count=count, duration=duration)
    api, path = AdminApi(url, url_ca), f"{hold_path(hold_id)}/approve"
    hold = api.post(path, "digest", reason=reason, digest=digest, task=bounds)
    _say_outcome(hold, "approve", as_json)
    if task and not as_json:
        tasks.say_given(api, hold["id"])


def reject(
    hold_id: HoldId,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The agent is told.")],
    suggest: Annotated[
        str | None,
        typer.Option(metavar="BODY", help="A corrected body. The agent may then send that once."),
    ] = None,
    as_json: Json = False,
    url: Url = DEFAULT_URL,
    url_ca: UrlCa = None,
) -> None:
    """Reject a hold, and tell the agent why."""
    api = AdminApi(url, url_ca)
    hold = api.post(f"{hold_path(hold_id)}/reject", "digest", reason=reason, suggest=suggest)
    _say_outcome(hold, "reject", as_json)
    if suggest and not (as_json or hold.get("canary")):
        terminal.say(suggestion_outcome(api, hold["id"]))


def revoke(
    hold_id: HoldId,
    reason: Reason = None,
    as_json: Json = False,
    url: Url = DEFAULT_URL,
    url_ca: UrlCa = None,
) -> None:
    """Take an approval back before it is used."""
    hold = AdminApi(url, url_ca).post(f"{hold_path(hold_id)}/revoke", "digest", reason=reason)
    _say_outcome(hold, "revoke", as_json)


def _say_outcome(hold: ApiDocument, verb: str, as_json: bool) -> None:
    if as_json:
        terminal.say_json(hold)
    else:
        done, *more = hold_text.outcome(hold, verb)
        terminal.say(f"{done.removesuffix('.')}: {hold_text.headline(hold)}", *more)
