import pytest

ORDER = {"agent": "bot", "rule": "default", "host": "a.test", "duration": "15m", "count": 20}


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"duration": "25h"}, "at most 24h"),
        ({"duration": 0}, "above zero"),
        ({"duration": "soon"}, "not a duration"),
        ({"duration": True}, "written like"),
        ({"count": 0}, '"count"'),
        ({"count": 10_001}, '"count"'),
        ({"count": True}, '"count"'),
        ({"host": None}, "needs a host"),
        ({"host": "*.a.test"}, '"host"'),
        ({"rule": "stripe.nothing"}, "no rule"),
        ({"rule": "aws.s3-delete-bucket"}, "tier 1 only"),
    ],
)
async def test_a_bad_order_grants_nothing_and_says_why(api, change, why):
    reply = await api.post("/v1/grants", **ORDER | change)

    assert reply.status_code == 422
    assert why in reply.json()["detail"]
    assert (await api.get("/v1/grants")).json() == {"grants": [], "next": None}


async def test_an_operator_may_revoke_a_grant_but_not_give_one(api):
    assert (await api.request("POST", "/v1/grants", "operator", json=ORDER)).status_code == 403
    grant = (await api.request("POST", "/v1/grants", "approver", json=ORDER)).json()
    revoke = f"/v1/grants/{grant['id']}/revoke"

    assert (await api.request("POST", revoke, "auditor")).status_code == 403
    revoked = await api.request("POST", revoke, "operator", json={"reason": "Done."})

    assert revoked.json() == grant | {"state": "revoked", "cause": "Done."}
    assert (await api.post(revoke)).status_code == 409
    assert (await api.post("/v1/grants/g_none/revoke")).status_code == 404


async def test_grants_are_filtered_and_paged_newest_first(api):
    made = [(await api.post("/v1/grants", **ORDER | {"agent": name})).json() for name in "abaa"]

    first = (await api.get("/v1/grants", agent="a", state="active", limit=2)).json()
    rest = (await api.get("/v1/grants", agent="a", cursor=first["next"])).json()

    assert (first["grants"], rest) == ([made[3], made[2]], {"grants": [made[0]], "next": None})
    assert (await api.get("/v1/grants", kind="sequence")).json()["grants"] == []
