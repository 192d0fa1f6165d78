"""What redaction must leave in sight, because it says what a request acts on.

The agent chooses the names and the credentials that redaction goes by. Without these limits it
could call its target a secret, and have an approver decide without seeing it.
"""

from collections.abc import Iterable, Iterator

from holdshort.request.detectors.decodings import unescaped
from holdshort.request.redaction.credential_fields import is_credential_name, is_named
from holdshort.request.scanning import Pattern, Span

_SEGMENT = r"(?:[A-Z]?[a-z_.*-]+[0-9]{0,4}|[0-9]{1,4})"
# With one segment it has no digits, or it could be a weak password.
_FILE_PATH = Pattern(
    rf"(?:~|\.\.?)?(?:\\?/[a-z.*]*|(?:\\?/(?:{_SEGMENT}(?:[_.-]{_SEGMENT})*)?){{2,}})"
)
_LONGEST_FILE_PATH = 1024
_BEFORE_A_CREDENTIAL = Pattern(r"(?i)/(?:tokens?|sessions?|revoke|logout|introspect)/$")
_PARAMETER = Pattern(r"[?&;][^=?&;]*=$")
_CREDENTIAL_WORD = Pattern(r"(?i)token|key|session|auth|secret")
_SEGMENT_END = Pattern(r"(?i)[/\\]|%(?:25)*(?:2F|5C)(?:\.|%(?:25)*2E)")
_CONTEXT = 120
_MOST_PLACES = 20


def is_file_path(value: bytes) -> bool:
    """A file's path is no secret, whatever it is called: `token='/srv'; rm -rf $token`."""
    is_possible = len(value) <= _LONGEST_FILE_PATH and value.startswith((b"/", b"~", b".", b"\\"))
    return is_possible and _FILE_PATH.matches(value)


def without_the_target(
    credentials: Iterable[bytes], target: bytes, names: frozenset[str]
) -> Iterator[bytes]:
    """Drops the secrets that also appear in the URL, in a place not named as a credential."""
    plain = unescaped(target)
    for each in filter(None, credentials):
        *befores, _ = plain.split(unescaped(each))
        places = (_calls_it_a_credential(before[-_CONTEXT:], names) for before in befores)
        if len(befores) <= _MOST_PLACES and all(places):
            yield each


def within_segments(target: bytes, spans: Iterable[Span]) -> Iterator[Span]:
    """In the path, none goes past its segment, since `/a&token=b/../c` is `/c`."""
    path = target.partition(b"?")[0]
    for start, end in spans:
        if (found := _SEGMENT_END.search(path[start:end])) is None:
            yield start, end
        elif found[0]:
            yield start, start + found[0]


def _calls_it_a_credential(before: bytes, names: frozenset[str]) -> bool:
    if (found := _PARAMETER.search(before)) is None:
        return _BEFORE_A_CREDENTIAL.occurs(before)
    name = before[found[0] + 1 : -1]
    is_known = is_credential_name(name, envelope=True) or is_named(name, names)
    return is_known or _CREDENTIAL_WORD.occurs(name)
