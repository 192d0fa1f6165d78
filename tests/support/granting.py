"""What the tests of grants share, for a Desk."""

import json

from holdshort.auth.roles import Principal, Role
from holdshort.features.grants import grants
from holdshort.request.http import Request


def person(name="approver", *groups):
    return Principal(name, Role.APPROVER, groups)


def post(path, body, *headers, host="shop.example.com", kind="application/json"):
    text = body if isinstance(body, str) else json.dumps(body)
    headers = (("Content-Type", kind), *headers)
    return Request("POST", "https", host, 443, path, headers, text.encode())


async def leaves(desk, request, agent="agent"):
    """Whether it may be sent with nobody asked."""
    return (await desk.ask(request, agent)).state == "sending"


async def all_grants(desk):
    return (await desk.write(grants.page, grants.GrantFilter(), limit=100))[0]
