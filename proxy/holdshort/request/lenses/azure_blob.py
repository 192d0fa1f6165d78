"""Azure Blob Storage's block uploads: Put Block, and Put Block List."""

from holdshort.request.action import Action
from holdshort.request.effect import Effect
from holdshort.request.parsed import Parsed

# With these a call also reads another blob, or locks, archives or expires this one.
_DOES_MORE = (
    *("x-ms-copy-source", "x-ms-legal-hold", "x-ms-immutability-policy"),
    *("x-ms-access-tier", "x-ms-expiry-"),
)


def read(parsed: Parsed, method: str, segments: list[str]) -> list[Action]:
    request, query = parsed.request, parsed.query
    if method != "PUT" or len(segments) < 2 or query.ambiguous:
        return []
    if any(name.lower().startswith(_DOES_MORE) for name, _ in request.headers):
        return []
    blob = "/".join([request.authority, *segments])
    match query.get("comp"):
        case "block":
            operation, summary = "azure.block", f"Upload {blob}, in blocks"
        case "blocklist":
            operation, summary = "azure.block_list", f"Create or replace {blob} from its blocks"
        case _:
            return []
    return [Action(operation, effect=Effect.WRITE, summary=summary)]
