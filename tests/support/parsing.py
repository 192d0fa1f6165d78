"""Requests for the tests of parsing and lenses."""

import json

from holdshort.request.http import Request
from holdshort.request.parsed import Parsed

FORM = "application/x-www-form-urlencoded"


def parsed(body=b"", kind=None, *, target="/", method="POST", headers=()):
    """A dict or a list is sent as JSON."""
    if isinstance(body, dict | list):
        body, kind = json.dumps(body), kind or "application/json"
    if isinstance(body, str):
        body = body.encode()
    headers = (*([("Content-Type", kind)] if kind else []), *headers)
    return Parsed(Request(method, "https", "api.example.com", 443, target, headers, body))


def multipart(*parts):
    """The body and type for parts given as (disposition parameters, content)."""
    body = "".join(
        f"--b\r\nContent-Disposition: form-data; {parameters}\r\n\r\n{content}\r\n"
        for parameters, content in parts
    )
    return body + "--b--\r\n", "multipart/form-data; boundary=b"


def operations(actions):
    return [action.operation for action in actions if not action.doubt]


def in_doubt(actions):
    return any(action.doubt for action in actions)
