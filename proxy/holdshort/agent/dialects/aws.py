"""The errors of AWS's protocols. An SDK shows nothing of an error in the wrong one."""

from html import escape

import orjson

from holdshort.agent.dialects.wording import Wording, error_type
from holdshort.core.gate.refusal import Refusal
from holdshort.request.http import Request
from holdshort.request.lenses import aws
from holdshort.request.lenses.aws.endpoints import is_signed

_ENVELOPES = {
    "s3": "<Error>{}</Error>",
    "query": "<ErrorResponse><Error><Type>Sender</Type>{}</Error></ErrorResponse>",
    "ec2": "<Response><Errors><Error>{}</Error></Errors></Response>",
}
# Route 53, CloudFront and S3 Control use REST-XML, whose errors look like the Query protocol's.
_REST_XML = tuple(f"/{name}/aws4_request" for name in ("route53", "cloudfront", "s3"))
_JSON_TYPES = ("application/x-amz-json-1.0", "application/x-amz-json-1.1")
_CBOR = "rpc-v2-cbor"
_NOT_IN_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def word(refusal: Refusal, request: Request) -> Wording | None:
    protocol, code = _protocol(request), error_type(refusal)
    if protocol is None:
        return None
    if protocol in _ENVELOPES:
        message = escape(refusal.message, quote=False).translate(_NOT_IN_XML)
        error = _ENVELOPES[protocol].format(f"<Code>{code}</Code><Message>{message}</Message>")
        return Wording("application/xml", f'<?xml version="1.0" encoding="UTF-8"?>{error}'.encode())
    fields = {"__type": code, "message": refusal.message}
    if protocol == _CBOR:
        return Wording("application/cbor", _cbor(fields), (("Smithy-Protocol", _CBOR),))
    asked = request.header("content-type")
    content_type = asked if asked in _JSON_TYPES else "application/json"
    return Wording(content_type, orjson.dumps(fields), (("X-Amzn-ErrorType", code),))


def _protocol(request: Request) -> str | None:
    if request.header("smithy-protocol") == _CBOR:
        return _CBOR
    if (known := aws.protocol(request)) or not is_signed(request):
        return known
    signature = request.header("authorization")
    return "query" if any(scope in signature for scope in _REST_XML) else "json"


def _cbor(fields: dict[str, str]) -> bytes:
    """Encode a map of under 24 text pairs, each with a four-byte length (RFC 8949, section 3)."""
    texts = (text.encode() for pair in fields.items() for text in pair)
    return bytes([0xA0 + len(fields)]) + b"".join(b"\x7a" + len(t).to_bytes(4) + t for t in texts)
