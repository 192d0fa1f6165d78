"""The daily cap and reading time, as the API tells of them."""

from holdshort.auth.roles import Role
from holdshort.policy.loader import load_policy
from holdshort.store.interface import StoreError
from tests.support.history import History


async def you(api, path, role="approver"):
    return (await api.request("GET", path, role)).json()["you"]


async def test_only_a_deciders_own_look_at_one_hold_opens_it(api):
    path = await api.open_hold()
    await you(api, path, "auditor")
    for _ in range(2):
        (listed,) = (await api.request("GET", "/v1/holds", "approver")).json()["holds"]
        assert listed["you"]["opened_at"] is None
    assert await api.store.read(lambda tx: tx.rows("SELECT * FROM openings")) == []

    first, again = await you(api, path), await you(api, path)

    assert first["opened_at"] == again["opened_at"] is not None


async def test_a_hold_can_be_read_while_the_store_refuses_writes(api, monkeypatch):
    async def refuse(*_, **__):
        raise StoreError("The disk is full.")

    path = await api.open_hold()
    with monkeypatch.context() as patch:
        patch.setattr(api.store, "write", refuse)
        assert (await you(api, path))["opened_at"] is None
    assert (await you(api, path))["opened_at"]


async def test_at_the_cap_approving_and_granting_answer_429_and_stopping_works(api, tmp_path):
    (tmp_path / "policy.yaml").write_text("review: {daily_cap: 1}")
    api.policy = load_policy(tmp_path / "policy.yaml")
    first, second = await api.open_hold(), await api.open_hold()
    assert (await api.post(f"{first}/approve")).json()["you"]["approvals_left"] == 0

    refusal = await api.post(f"{second}/approve")

    assert refusal.status_code == 429
    assert 86_000 < int(refusal.headers["Retry-After"]) <= 86_400
    standing = await you(api, second, "admin")
    assert (standing["may_approve"], standing["may_reject"]) == (False, True)
    assert "daily cap of 1" in standing["why_not"]
    terms = {"agent": "bot", "rule": "default", "host": "a.test", "duration": "1h", "count": 1}
    assert (await api.post("/v1/grants", **terms)).status_code == 429
    assert (await api.post(f"{second}/reject", reason="No.")).status_code == 200
    assert (await api.post("/v1/kill")).is_success


async def test_reading_times_and_missed_canaries_are_not_shown_to_other_approvers(api):
    def story(tx):
        past = History(tx)
        real = past.hold()
        canary = past.canary(real)
        for hold in (real, canary):
            past.decide(hold, "the-approver")
        return real.id, canary.id

    real, canary = await api.store.write(story)
    _, api.secrets["other"] = await api.create_token("other", Role.APPROVER)

    for role in ("approver", "auditor", "admin", "other", "operator"):
        listed = (await api.request("GET", "/v1/holds", role)).json()["holds"]
        holds, may_see = {each["id"]: each for each in listed}, role not in ("other", "operator")
        (decision,) = holds[real]["decisions"]
        figures = (True, 5000) if may_see else (None, None)
        assert (decision["opened"], decision["reading_ms"]) == figures
        assert ("the-approver" in str(holds[canary])) is may_see
