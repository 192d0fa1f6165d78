"""The writes of the OCI distribution API, by which images, charts and artifacts are pushed."""

import re2

from holdshort.base.units import format_size
from holdshort.request.action import Action, Fields
from holdshort.request.effect import Effect
from holdshort.request.lenses.common import listed, shown
from holdshort.request.parsed import Parsed

_PART = r"[a-z0-9]+(?:(?:\.|_|__|-+)[a-z0-9]+)*"
_DIGEST = r"[a-z0-9]+:[0-9a-f]{32,128}"
_TAG = r"\w[\w.-]{0,127}"
# An origin may ignore letter case, and then /V2/ deletes as well.
_PATH = re2.compile(
    rf"(?i)v2/(?P<repository>{_PART}(?:/{_PART})*)/"
    rf"(?:blobs/uploads|(?P<kind>blobs|manifests)/(?:(?P<digest>{_DIGEST})|(?P<tag>{_TAG})))"
)


def read(parsed: Parsed, method: str, segments: list[str]) -> list[Action]:
    path = "/".join(segments)
    if method in ("GET", "HEAD") or not path.isascii():
        return []
    if found := _PATH.fullmatch(path):
        args = {name: value for name, value in found.groupdict().items() if value}
        return _in_repository(parsed, method, args.pop("kind", "uploads").lower(), args)
    # The registry chooses an upload's URL. GitHub's says "upload", and Google's is outside /v2.
    if method in ("PATCH", "PUT", "DELETE") and segments[-2:-1] in (["uploads"], ["upload"]):
        verb = {"PATCH": "Continue", "PUT": "Finish", "DELETE": "Cancel"}[method]
        summary = f"{verb} the upload of a layer to {parsed.request.authority}"
        return [Action("registry.chunk", effect=Effect.WRITE, summary=summary)]
    return []


def _in_repository(parsed: Parsed, method: str, kind: str, args: dict[str, str]) -> list[Action]:
    name = f"{parsed.request.authority}/{args['repository']}"
    named = f"{name}:{args['tag']}" if "tag" in args else f"{name}@{args.get('digest')}"
    effect = Effect.WRITE
    match method, kind:
        case "POST", "uploads":
            operation, summary = "registry.upload", f"Upload image layers to {name}"
            if isinstance(source := parsed.query.get("from"), str):
                summary += f", taking what it can from {shown(source)}"
        case "PUT", "manifests" if "tag" in args:
            args["digest"] = f"sha256:{parsed.request.body_sha256}"
            operation = "registry.tag"
            summary = f"Point {named} at {args['digest'][:19]}{_contents(parsed.body)}"
        case "PUT", "manifests" if parsed.request.query:  # It can name tags.
            operation = "registry.tag"
            tags = ", ".join(map(str, listed(parsed.query.get("tag") or [])))
            summary = f"Push {named}" + (f" as {shown(tags)}" if tags else ", with a query")
        case "PUT", "manifests" if _may_have_a_subject(parsed.body):
            subject = Fields(parsed.body.get("subject")).get("digest")
            target = shown(subject) if isinstance(subject, str) else "an image"
            operation, summary = "registry.attach", f"Attach an artifact to {target} in {name}"
        case "PUT", "manifests":
            operation, summary = "registry.manifest", f"Push {named}, untagged"
        case "DELETE", "manifests" | "blobs":
            operation, effect, summary = "registry.delete", Effect.DESTROY, f"Delete {named}"
        case _:
            return []
    return [Action(operation, args=Fields(args), effect=effect, summary=summary)]


def _may_have_a_subject(manifest: Fields) -> bool:
    """One that has is listed with that image, as its signature or attestation."""
    if manifest.problem or not isinstance(manifest.value, dict):
        return True
    return any(name.casefold() == "subject" for name in manifest.value)


def _contents(manifest: Fields) -> str:
    if isinstance(manifests := manifest.get("manifests"), list):
        return f" (an index of {len(manifests):,})"
    if not isinstance(layers := manifest.get("layers"), list):
        return ""
    sizes = [Fields(each).get("size") for each in layers]
    total = sum(size for size in sizes if isinstance(size, int) and 0 <= size < 2**63)
    return f" ({len(layers):,} layer{'s' * (len(layers) != 1)}, {format_size(total)})"
