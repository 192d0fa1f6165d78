"""Kubernetes' Status object."""

import re2

from holdshort.agent.dialects.wording import Wording, as_json, error_type
from holdshort.core.gate.refusal import Refusal
from holdshort.request.http import Request

# A cluster can have any host name, so match on the path: /api/v1/pods, or /apis/apps/v1.
_PATH = re2.compile(
    rb"/api/v1/(namespaces|nodes|persistentvolumes|pods)(/|$)"
    rb"|/apis/[a-z0-9.-]+/v\d+((alpha|beta)\d+)?(/|$)"
)


def word(refusal: Refusal, request: Request) -> Wording | None:
    is_client_go = " kubernetes/" in request.header("user-agent")
    if not (is_client_go or _PATH.match(request.path.encode(errors="replace"))):
        return None
    return as_json(
        {
            "kind": "Status",
            "apiVersion": "v1",
            "metadata": {},
            "status": "Failure",
            "message": refusal.message,
            "reason": error_type(refusal),
            "code": refusal.code,
        }
    )
