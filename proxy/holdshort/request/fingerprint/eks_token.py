"""EKS's bearer token, which is a presigned STS URL in base64. Each run of kubectl makes one."""

import base64
from urllib.parse import urlsplit

from holdshort.request.http import Request

# Whatever its X-Amz-Expires says.
LIFETIME = 900
_PREFIX = "k8s-aws-v1."


def presigned_request(token: str) -> Request | None:
    """The request with which the cluster asks STS whose token this is."""
    if not token.startswith(_PREFIX):
        return None
    encoded = token.removeprefix(_PREFIX)
    try:
        url = urlsplit(base64.urlsafe_b64decode(encoded + "==").decode("ascii"))
    except ValueError:
        return None
    target = f"{url.path}?{url.query}"
    # Both parsers skip what they do not know, and that would leave with no approval.
    again = base64.urlsafe_b64encode(f"{url.scheme}://{url.netloc}{target}".encode()).decode()
    is_whole = encoded in (again, again.rstrip("="))
    return Request("GET", url.scheme, url.netloc, 443, target) if is_whole else None
