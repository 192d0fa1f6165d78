"""EKS's bearer token, which is a presigned STS URL in base64. Each run of kubectl makes one."""

import base64
from urllib.parse import urlsplit

from holdshort.actions.request import Request

# Whatever its X-Amz-Expires says.
LIFETIME = 900
_PREFIX = "k8s-aws-v1."


def presigned_request(token: str) -> Request | None:
    """The request with which the cluster asks STS whose token this is."""
    if not token.startswith(_PREFIX):
        return None
    try:
        url = urlsplit(base64.urlsafe_b64decode(token.removeprefix(_PREFIX) + "==").decode("ascii"))
    except ValueError:
        return None
    return Request("GET", url.scheme, url.netloc, 443, f"{url.path}?{url.query}")
