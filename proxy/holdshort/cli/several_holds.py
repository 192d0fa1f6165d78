"""`holdshort approve` and `reject`, given several ids."""

from collections.abc import Sequence

from holdshort.cli import terminal
from holdshort.cli.api import AdminApi, ApiDocument, exit_for, hold_path
from holdshort.cli.exits import Exit, Failure
from holdshort.cli.text import hold_text


def decide(
    api: AdminApi,
    verb: str,
    hold_ids: Sequence[str],
    digests: Sequence[str],
    reason: str | None,
    as_json: bool,
) -> None:
    """Decides those that can be decided, and fails with the exit code of the first that cannot."""
    digests = digests or _current_digests(api, hold_ids)
    holds = [{"id": id_, "digest": digest} for id_, digest in zip(hold_ids, digests, strict=True)]
    answer = api.post(f"/v1/holds/{verb}", "results", holds=holds, reason=reason)
    if as_json:
        terminal.say_json(answer)
    else:
        for result in answer["results"]:
            _say(result, verb)
    if refused := [each for each in answer["results"] if each["hold"] is None]:
        count = f"{len(refused):,} of {len(holds):,}"
        raise Failure(exit_for(refused[0]["status"]), f"{count} holds could not be decided.")


def check_digests(hold_ids: Sequence[str], digests: Sequence[str]) -> None:
    if digests and len(digests) != len(hold_ids):
        raise Failure(Exit.USAGE, "Give one --digest for each id, in the same order, or none.")


def _current_digests(api: AdminApi, hold_ids: Sequence[str]) -> list[str]:
    """From the list, since to fetch a pending hold by its id would count as reading it."""
    pending = {each["id"]: each["digest"] for each in api.listed("holds", state="pending")}
    # A mistyped id fails here, before anything is decided.
    return [pending.get(id_) or api.get(hold_path(id_), "digest")["digest"] for id_ in hold_ids]


def _say(result: ApiDocument, verb: str) -> None:
    if hold := result["hold"]:
        hold_text.say_outcome(hold, verb)
    else:
        terminal.complain(f"{result['id']}: {result['detail']}")
