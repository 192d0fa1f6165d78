"""Decides when a method override, such as `_method=DELETE`, has to be judged."""

from holdshort.policy.engine.packs import PackSite
from holdshort.policy.engine.scope import has_fields
from holdshort.policy.verdict import Verdict
from holdshort.request.parsed import Parsed


def honoured_override(parsed: Parsed, sites: list[PackSite], named: list[str]) -> str | None:
    """The method that the API is known to use in place of POST."""
    if len(named) == 1 and parsed.request.method == "POST":
        headers = filter(None, (site.pack.head.method_override for site in sites))
        if any(parsed.request.values(header) == named for header in headers):
            return named[0]
    return None


def body_may_override(parsed: Parsed, sites: list[PackSite], verdict: Verdict) -> bool:
    is_read = parsed.request.body is not None
    if not verdict.passes:
        return is_read  # a hold is judged again with its body
    if parsed.media_type == "application/x-www-form-urlencoded":
        return True
    # A pack knows its API, so its model calls and uploads are not searched for one.
    is_known = any(site.place.prefix is None for site in sites)
    # Rack takes a body of no type for a form.
    return not is_known and (is_read or not parsed.media_type or has_fields(parsed.media_type))
