"""One JSON error for every API with no dialect of its own, GraphQL among them."""

from holdshort.agent.dialects.wording import Wording, as_json, error_code, error_type
from holdshort.core.gate.refusal import Refusal


def word(refusal: Refusal) -> Wording:
    code, message = error_code(refusal), refusal.message
    # SDKs look for the message in different fields. Stripe's needs `error` to be an object.
    return as_json(
        {
            "message": message,
            "error": {"type": code, "code": code, "message": message},
            "errors": [{"code": code, "message": message}],
            "ok": False,
            "__type": error_type(refusal),
        }
    )
