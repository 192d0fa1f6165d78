import pytest

from holdshort.admin.routes import ROUTES
from holdshort.auth.roles import Role

READERS = {"approver", "operator", "auditor", "admin"}
ALLOWED = {
    "GET /v1/holds": READERS,
    "GET /v1/holds/{id}": READERS,
    "GET /v1/holds/{id}/body": READERS,
    "GET /v1/status": READERS,
    "GET /v1/nodes": READERS,
    "GET /v1/kills": READERS,
    "GET /v1/kills/{id}": READERS,
    "GET /v1/events": READERS,
    "POST /v1/session": READERS,
    "POST /v1/session/link": READERS,
    "POST /v1/session/end": READERS,
    "GET /v1/audit": {"auditor", "admin"},
    "POST /v1/holds/{id}/approve": {"approver", "admin"},
    "POST /v1/holds/{id}/reject": {"approver", "admin"},
    "POST /v1/holds/approve": {"approver", "admin"},
    "POST /v1/holds/reject": {"approver", "admin"},
    "GET /v1/holds/{id}/alike": READERS,
    "GET /v1/queue": READERS,
    "POST /v1/holds/{id}/answer": {"approver", "admin"},
    "POST /v1/holds/{id}/revoke": {"approver", "admin"},
    "GET /v1/grants": READERS,
    "GET /v1/grants/{id}": READERS,
    "GET /v1/vigilance": READERS,
    "GET /v1/vigilance/charts": READERS,
    "POST /v1/canaries": {"admin"},
    "POST /v1/grants": {"approver", "admin"},
    "POST /v1/grants/{id}/revoke": {"approver", "operator", "admin"},
    "POST /v1/kill": {"approver", "operator", "admin"},
    "POST /v1/resume": {"operator", "admin"},
}
OPEN = {
    "GET /v1/session/company",
    "GET /healthz",
    "GET /readyz",
    "GET /metrics",
    "GET /openapi.json",
}


@pytest.mark.parametrize("route", [f"{route.method} {route.path}" for route in ROUTES])
async def test_each_route_admits_exactly_its_roles(api, route):
    method, path = route.replace("{id}", "h_none").split()

    no_stream = {"Last-Event-ID": "none"}

    statuses = {
        role: (await api.request(method, path, role, no_stream)).status_code
        for role in (*Role, None)
    }

    if route in OPEN:
        assert set(statuses.values()) == {200}
    elif route in ("POST /v1/session/redeem", "POST /v1/session/company/finish"):
        assert set(statuses.values()) == {422}
    elif route in ("POST /v1/slack/interactions", "POST /v1/session/company/begin"):
        # No token helps, and this policy has neither an app nor a provider.
        assert set(statuses.values()) == {404}
    else:
        assert statuses.pop(None) == 401
        assert {role for role, status in statuses.items() if status != 403} == ALLOWED[route]


@pytest.mark.parametrize("value", [b"", b"Bearer", b"Bearer hst_0", b"Bearer \xff", b"Basic YTpi"])
async def test_a_bad_token_gets_a_challenge_and_changes_nothing(api, value):
    reply = await api.request("POST", "/v1/kill", None, {"Authorization": value})

    assert reply.status_code == 401
    assert reply.headers["www-authenticate"].startswith("Bearer ")
    assert api.switch.in_force == ()


async def test_the_scheme_is_read_in_any_letter_case(api):
    headers = {"Authorization": f"bearer {api.secrets['auditor']}"}

    reply = await api.request("GET", "/v1/status", None, headers)

    assert reply.json()["caller"] == {
        "person": "the-auditor",
        "role": "auditor",
        "roles": ["auditor"],
        "groups": [],
    }


async def test_a_refusal_names_the_roles_that_would_do(api):
    reply = await api.request("POST", "/v1/resume", "approver")

    assert reply.json()["detail"].endswith("may not resume. That takes operator or admin.")


async def test_a_token_made_while_running_and_never_used_works_with_the_store_down(api):
    _, api.secrets["late"] = await api.create_token("late", Role.OPERATOR)

    async def works_with_the_store_down():
        api.store.is_broken = True
        reply = await api.request("GET", "/v1/status", "late")
        api.store.is_broken = False
        return reply.status_code == 200 and reply.json()

    assert (await api.until(works_with_the_store_down))["caller"]["person"] == "late"
