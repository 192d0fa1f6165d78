import pytest

from holdshort.core.holds.descriptions import EXCERPT_BYTES


def paths(reply):
    return [f"/v1/holds/{hold['id']}" for hold in reply.json()["holds"]]


async def test_pages_give_each_hold_once_newest_first_while_more_arrive(api):
    opened = [await api.open_hold() for _ in range(4)]

    first = await api.get("/v1/holds", limit=2)
    await api.open_hold()
    second = await api.get("/v1/holds", limit=2, cursor=first.json()["next"])

    assert paths(first) + paths(second) == opened[::-1]
    assert second.json()["next"] is None


async def test_pages_can_begin_with_the_oldest(api):
    opened = [await api.open_hold() for _ in range(3)]

    first = await api.get("/v1/holds", order="oldest", limit=2)
    second = await api.get("/v1/holds", order="oldest", cursor=first.json()["next"])

    assert paths(first) + paths(second) == opened


async def test_each_filter_narrows_the_list(api):
    rejected = await api.open_hold()
    await api.post(f"{rejected}/reject", reason="No.")
    by_agent, by_host = await api.open_hold(agent="other"), await api.open_hold(host="b.test")
    by_tier = await api.open_hold(tier=2)

    assert paths(await api.get("/v1/holds", state="rejected")) == [rejected]
    assert paths(await api.get("/v1/holds", agent="other")) == [by_agent]
    assert paths(await api.get("/v1/holds", host="B.Test.")) == [by_host]
    assert paths(await api.get("/v1/holds", tier=2)) == [by_tier]


async def test_a_long_body_is_marked_as_an_excerpt_and_can_be_downloaded(api):
    body = b"<script>" + "€".encode() * EXCERPT_BYTES
    hold = await api.open_hold(body)

    shown = (await api.get(hold)).json()["request"]
    download = await api.get(f"{hold}/body")

    assert (shown["body_truncated"], shown["body_binary"]) == (True, False)
    assert shown["body_size"] == len(body)
    assert shown["body"] == body[:EXCERPT_BYTES].decode(errors="ignore")
    assert download.content == body
    assert download.headers["content-type"] == "application/octet-stream"
    assert download.headers["content-disposition"].startswith("attachment")
    assert download.headers["x-content-type-options"] == "nosniff"
    assert download.headers["cache-control"] == "no-store"


async def test_a_list_says_when_its_shorter_excerpt_cuts_a_body(api):
    hold = await api.open_hold(b"a" * 5000)

    assert (await api.get("/v1/holds")).json()["holds"][0]["request"]["body_truncated"]
    assert not (await api.get(hold)).json()["request"]["body_truncated"]


async def test_a_binary_body_is_marked_and_keeps_its_text_readable(api):
    hold = await api.open_hold(b"\xff\0amount=9000\xe2")

    shown = (await api.get(hold)).json()["request"]

    assert (shown["body"], shown["body_binary"]) == ("\\xff\0amount=9000\\xe2", True)
    assert (await api.get(f"{hold}/body")).content == b"\xff\0amount=9000\xe2"


async def test_an_unreadable_body_is_not_passed_off_as_an_empty_one(api):
    hold = await api.open_hold(b"", unreadable="It expands too far.")

    download = await api.get(f"{hold}/body")

    assert (await api.get(hold)).json()["request"]["unreadable"] == "It expands too far."
    assert download.status_code == 409
    assert "It expands too far." in download.json()["detail"]


async def test_a_purged_hold_is_still_listed(api):
    hold = await api.open_hold()
    await api.store.write(lambda tx: tx.execute("DELETE FROM descriptions"))

    (shown,) = (await api.get("/v1/holds")).json()["holds"]

    assert (shown["host"], shown["url"], shown["request"]) == ("a.test", None, None)
    assert (await api.get(f"{hold}/body")).status_code == 410


async def test_an_approval_bears_the_name_of_the_tokens_person(api):
    hold = await api.open_hold()

    approved = (await api.request("POST", f"{hold}/approve", "approver")).json()

    (decision,) = approved["decisions"]
    assert approved["state"] == "approved"
    assert (decision["person"], decision["verdict"]) == ("the-approver", "approve")
    assert (await api.post(f"{hold}/reject", reason="Too late.")).status_code == 409


@pytest.mark.parametrize("body", [{}, {"reason": None}, {"reason": " \n"}])
async def test_tier_2_and_rejections_need_a_reason(api, body):
    hold = await api.open_hold(tier=2)

    assert (await api.post(f"{hold}/approve", **body)).status_code == 422
    assert (await api.post(f"{hold}/reject", **body)).status_code == 422
    assert (await api.get(hold)).json()["state"] == "pending"


async def test_an_approval_must_match_the_digest_it_gives(api):
    hold = await api.open_hold()

    assert (await api.post(f"{hold}/approve", digest="e" * 64)).status_code == 409
    assert (await api.post(f"{hold}/approve", digest="d" * 64)).status_code == 200


@pytest.mark.parametrize(
    ("given", "kept"),
    [("[1,\n 2]", "[1, 2]"), ({"qty": [1]}, '{"qty":[1]}'), (" ", None), (None, None)],
)
async def test_a_suggestion_is_text_or_json_kept_as_one_line(api, given, kept):
    reply = await api.post(f"{await api.open_hold()}/reject", reason="No.", suggest=given)

    assert reply.json()["decisions"][0]["suggest"] == kept


async def test_the_audit_log_is_paged_and_can_follow_one_hold(api):
    hold, _ = await api.open_hold(), await api.open_hold()
    hold_id = (await api.post(f"{hold}/reject", reason="No.")).json()["id"]

    first = (await api.get("/v1/audit", hold=hold_id, limit=1)).json()
    second = (await api.get("/v1/audit", hold=hold_id, limit=1, cursor=first["next"])).json()

    events = first["events"] + second["events"]
    assert [event["type"] for event in events] == ["hold.opened", "hold.rejected"]
    assert second["next"] is None
