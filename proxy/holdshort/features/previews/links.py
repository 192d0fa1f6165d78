"""Whether a link in a mail goes where its text says."""

import unicodedata
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import re2

from holdshort.base.workers import pace
from holdshort.features.previews import addresses

_INVISIBLE = ("Cf", "Mn")  # Unicode categories
_NAMED = re2.compile(
    r"(?i)(?P<scheme>https?://)?(?P<user>[\pL\pN._%+-]+@)?"
    r"(?P<host>(?:[\pL\pN-]+\.)+\pL[\pL\pN-]+|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?(?P<rest>[/?]\S*)?"
)
# None of these is a top-level domain, as .zip and .md are.
_FILE_ENDINGS = frozenset(
    "csv doc docx eml gif htm html ics jpeg jpg js json pdf png ppt pptx txt xls xlsx xml".split()
)
_PUNCTUATION = ".,;:!?)]>\"'/"
# Each address costs a pass over the target, and no honest link shows more.
_MOST_NAMES = 10


def false_address(text: str, target: str) -> str | None:
    """The first web or mail address in a link's text that its target does not lead to."""
    unseen = {ord(each): None for each in set(text) if unicodedata.category(each) in _INVISIBLE}
    words = unicodedata.normalize("NFKC", text.translate(unseen)).split()
    if not (dotted := " ".join(dict.fromkeys(each for each in words if "." in each))):
        return None
    pace()
    try:
        url = urlsplit(target.replace("\\", "/"))  # as a browser reads it
    except ValueError:
        url = urlsplit("")
    for count, found in enumerate(_NAMED.finditer(dotted), 1):
        scheme, user, host, rest = found.groups("")
        user, host = user.lower(), host.lower()
        is_a_file = not (scheme or user or rest) and host.rpartition(".")[2] in _FILE_ENDINGS
        if count > _MOST_NAMES or not (is_a_file or _leads_to(url, user, host, rest)):
            return str(found[0]).rstrip(_PUNCTUATION)
    return None


def _leads_to(url: SplitResult, user: str, host: str, rest: str) -> bool:
    if url.scheme == "mailto":
        more = [value for key, value in parse_qsl(url.query) if key.lower() in ("to", "cc", "bcc")]
        return all(
            each.lower() == user + host if user else _is_within(addresses.domain_of(each), host)
            for each in addresses.named([unquote(url.path), *more])
        )
    if url.scheme not in ("http", "https", "") or not _is_within(url.hostname, host):
        return False
    page = unquote(f"{url.path}?{url.query}#{url.fragment}".replace("?#", "#"))
    start = unquote(rest).rstrip(_PUNCTUATION)
    if start and ".." in unquote(url.path).split("/"):
        return False
    page, start = page.removeprefix("/"), start.removeprefix("/")
    is_cut_short = not start or rest.endswith("...")
    return page.startswith(start) and (is_cut_short or page[len(start) :][:1] in "/?&#")


def _is_within(host: str | None, named: str) -> bool:
    return f".{host or ''}".rstrip(".").endswith(f".{named.removeprefix('www.')}")
