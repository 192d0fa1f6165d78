"""AWS's signatures, which change with the time of signing."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import parse_qsl

import re2

from holdshort.request.fingerprint.fields import Reducer, form_outline, token
from holdshort.request.fingerprint.outline import Outline
from holdshort.request.formats import aws_chunked
from holdshort.request.http import Request

_CREDENTIAL = r"(\w{1,128})/\d{8}/([\w/-]{1,128}/aws4_request)"
_IN_QUERY = re2.compile(_CREDENTIAL)
_IN_HEADER = re2.compile(
    rf"AWS4-HMAC-SHA256 Credential={_CREDENTIAL}, ?"
    r"SignedHeaders=([^,\s]+), ?Signature=[0-9a-f]{1,64}"
)
_CHUNK_SIGNATURE = re2.compile(rb"(?:;chunk-signature=|\nx-amz-trailer-signature:)[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class Signature:
    key_id: str
    scope: str
    """The region and the service."""
    session_token: str
    signed_headers: tuple[str, ...] = ()
    is_presigned: bool = False


def signature_of(request: Request) -> Signature | None:
    """None unless it is signed in exactly one way."""
    authorization = request.header("authorization")
    if "X-Amz-Credential=" not in request.query:
        if not (authorization.isascii() and (found := _IN_HEADER.fullmatch(authorization))):
            return None
        session = request.header("x-amz-security-token")
        return Signature(found[1], found[2], session, tuple(found[3].split(";")))
    pairs = [(name.lower(), value) for name, value in parse_qsl(request.query)]
    credential, session = (
        ",".join(value for name, value in pairs if name == wanted)
        for wanted in ("x-amz-credential", "x-amz-security-token")
    )
    if authorization or not (credential.isascii() and (found := _IN_QUERY.fullmatch(credential))):
        return None
    return Signature(found[1], found[2], session, is_presigned=True)


def query_outline(request: Request, fields: Collection[str], *, is_linked: bool) -> Outline:
    plan: dict[str, Reducer] = dict.fromkeys(fields, token)
    if (signature := signature_of(request)) and signature.is_presigned:
        signer = ("" if is_linked else signature.key_id, signature.scope)
        plan |= {"X-Amz-Date": token, "X-Amz-Signature": token}
        plan["X-Amz-Credential"] = lambda _: signer
        if is_linked:
            plan["X-Amz-Security-Token"] = lambda _: ()
    return form_outline(request.query, plan)


def has_signed_chunks(request: Request) -> bool:
    streaming = request.header("x-amz-content-sha256").startswith("STREAMING-AWS4-HMAC-SHA256-")
    return streaming and signature_of(request) is not None


def chunks_outline(body: bytes) -> Outline:
    """Both the content and its framing, as the content may have what looks like a signature."""
    return aws_chunked.unframe(body), _CHUNK_SIGNATURE.sub(b";", body)
