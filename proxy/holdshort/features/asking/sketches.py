"""Each request hold's sketch, by which a request that is written down and a real one meet."""

from dataclasses import dataclass

import orjson

from holdshort.core.holds.model import GatedRequest
from holdshort.request.fingerprint.sketch import Sketch
from holdshort.store.interface import Transaction

_COMPARED = 20


@dataclass(frozen=True, slots=True)
class Kept:
    hold: str
    sketch: Sketch
    is_awaited: bool
    """Whether the hold was opened ahead, and the real request has not come."""


def save(tx: Transaction, hold_id: str, gated: GatedRequest) -> None:
    """Store the request's sketch, replacing any that the hold had."""
    if (sketch := gated.extra(Sketch)) is None:
        return
    tx.execute("DELETE FROM sketches WHERE hold = :hold", hold=hold_id)
    tx.insert(
        "sketches",
        hold=hold_id,
        key=sketch.key,
        headers=orjson.dumps(sketch.headers).decode(),
        addable=orjson.dumps(sorted(sketch.addable)).decode(),
        credentials=orjson.dumps(sorted(sketch.credentials)).decode(),
        awaited=gated.description.ask is not None,
    )


def like(tx: Transaction, sketch: Sketch, *, only_awaited: bool = False) -> list[Kept]:
    """The latest stored sketches with the same agent, method, URL and body, newest first."""
    rows = tx.rows(
        f"""SELECT hold, headers, addable, credentials, awaited
        FROM sketches JOIN holds ON id = hold
        WHERE key = :key {"AND awaited" if only_awaited else ""} ORDER BY seq DESC LIMIT :most""",
        key=sketch.key,
        most=_COMPARED,
    )
    return [
        Kept(
            row["hold"],
            Sketch(
                sketch.key,
                orjson.loads(row["headers"]),
                frozenset(orjson.loads(row["addable"])),
                frozenset(orjson.loads(row["credentials"])),
            ),
            bool(row["awaited"]),
        )
        for row in rows
    ]
