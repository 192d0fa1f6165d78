"""Header values that a tool makes anew each time it runs, and that cannot change the action.

One is EKS's bearer token: a presigned STS URL in base64, which each run of kubectl makes.
"""

import base64
from urllib.parse import urlsplit

import re2

from holdshort.request.fingerprint import sigv4
from holdshort.request.fingerprint.outline import Outline
from holdshort.request.http import Request

_LONGEST_ID = 128
_RUN_IDS = frozenset(
    {
        *("kubectl-session", "npm-session"),
        *("x-ms-correlation-request-id", "x-goog-gcs-idempotency-token"),
    }
)
_CLIENT_DESCRIPTIONS = frozenset({"user-agent", "x-amz-user-agent", "x-goog-api-client"})
# AWS's SDKs list the features that they used, as a set in no order, and its command names the
# terminal's session. Google's SDKs number each call.
_RUN_WORDS = re2.compile(
    r" (m/[\w,]{1,128}|sid/[0-9a-f]{1,32}|(gccl-)?(invocation-id|attempt-count)/[\w-]{1,64})\b"
)

type Outlines = tuple[tuple[str, Outline], ...]

# Whatever its X-Amz-Expires says.
EKS_TOKEN_SECONDS = 900
_EKS_PREFIX = "k8s-aws-v1."


def without(request: Request, outlines: Outlines) -> Outlines:
    """The outlines of its headers, less these values."""
    kept = []
    for name, outline in outlines:
        values = request.values(name)
        if len(values) > 1 or not values[0].isascii():
            kept.append((name, outline))
        elif name == "authorization":
            kept.append((name, _eks_identity(values[0]) or outline))
        elif name in _CLIENT_DESCRIPTIONS:
            kept.append((name, _RUN_WORDS.sub("", values[0], count=2)))
        elif name not in _RUN_IDS or len(values[0]) > _LONGEST_ID:
            kept.append((name, outline))
    return tuple(kept)


def _eks_identity(authorization: str) -> Outline | None:
    """The URL inside the token, less the time at which it was signed."""
    scheme, _, token = authorization.partition(" ")
    if presigned := request_in_eks_token(token):
        query = sigv4.query_outline(presigned, (), is_linked=False)
        return "eks", scheme, presigned.origin, presigned.path, query
    return None


def request_in_eks_token(token: str) -> Request | None:
    """The request with which the cluster asks STS whose token this is."""
    if not token.startswith(_EKS_PREFIX):
        return None
    encoded = token.removeprefix(_EKS_PREFIX)
    try:
        url = urlsplit(base64.urlsafe_b64decode(encoded + "==").decode("ascii"))
    except ValueError:
        return None
    target = f"{url.path}?{url.query}"
    # Both parsers skip what they do not know, and that would leave with no approval.
    again = base64.urlsafe_b64encode(f"{url.scheme}://{url.netloc}{target}".encode()).decode()
    is_whole = encoded in (again, again.rstrip("="))
    return Request("GET", url.scheme, url.netloc, 443, target) if is_whole else None
