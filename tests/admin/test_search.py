"""Searching the holds, and the record of each kill."""

import pytest

from holdshort.admin import hold_search
from holdshort.core.holds import records
from holdshort.features.grants import standing
from tests.support.desk import person
from tests.support.history import DAY, History

NEW_YEAR = 1_767_225_600.0  # 2026-01-01


async def happen(api, story):
    return await api.store.write(lambda tx: story(History(tx)))


async def found(api, role="admin", **query):
    reply = await api.request("GET", "/v1/holds", role, params=query)
    return [hold["id"] for hold in reply.json()["holds"]]


def grant(past, agent="buyer"):
    terms = {"agent": agent, "rule": "default", "host": "a.test", "reason": None}
    return standing.give(past, person("approver-1"), past.policy, **terms, duration=600, count=5)


async def test_text_finds_every_word_in_any_case_and_has_no_wildcards(api):
    def story(past):
        holds = [past.hold(summary=each) for each in ("Pay MÜLLER 40", "Pay Miller 5%", "Order")]
        past.decide(holds[2], "approver-1", approve=False, reason="See INC-42")
        return [hold.id for hold in holds]

    first, second, third = await happen(api, story)
    with_body = await api.open_hold(b'{"charge": "ch_77"}')

    assert await found(api, text="pay") == [second, first]
    assert await found(api, text="40 müller") == [first]
    assert await found(api, text="%") == [second]
    assert await found(api, text="M_ller") == []
    assert await found(api, text="inc-42") == [third]
    assert await found(api, text="CH_77") == [with_body.rpartition("/")[2]]
    assert await found(api, text=f" {first} ") == await found(api, text=first[2:]) == [first]
    assert await found(api, text=first, state="rejected") == []


async def test_a_long_search_goes_on_by_its_cursor_and_gives_each_hold_once(api, monkeypatch):
    monkeypatch.setattr(hold_search, "_BATCH", 2)
    monkeypatch.setattr(hold_search, "MOST_SEARCHED", 4)
    summaries = ["wanted"] * 3 + ["other"] * 6 + ["wanted"]
    holds = await happen(api, lambda past: [past.hold(summary=each).id for each in summaries])

    pages = [(await api.get("/v1/holds", text="wanted", limit=1)).json()]
    while cursor := pages[-1]["next"]:
        pages.append((await api.get("/v1/holds", text="wanted", limit=1, cursor=cursor)).json())

    assert [hold["id"] for page in pages for hold in page["holds"]] == [holds[9], *holds[2::-1]]


async def test_rule_approver_and_dates_narrow_the_list(api):
    def story(past):
        past.now = NEW_YEAR - 1
        old = past.hold("payouts")
        past.now = NEW_YEAR
        approved, granted = past.hold(), past.hold()
        past.decide(old, "approver-2", approve=False)
        past.decide(approved, "approver-1")
        records.amend(past, granted, grant_id=grant(past).id)
        past.now += DAY
        return old.id, approved.id, granted.id, past.hold().id

    old, approved, granted, late = await happen(api, story)

    assert await found(api, rule="payouts") == await found(api, approver="approver-2") == [old]
    assert await found(api, approver="approver-1") == [granted, approved]
    assert await found(api, since="2026-01-01") == [late, granted, approved]
    assert await found(api, until="2026-01-01T01:00+01:00") == [old]
    assert await found(api, since="2026-01-01", until="2026-01-02") == [granted, approved]


async def test_a_search_does_not_tell_who_else_approved_a_canary(api):
    def story(past):
        canary = past.canary(past.hold())
        past.decide(canary, "careless")
        return canary.id

    canary = await happen(api, story)

    for query in ({"approver": "careless"}, {"text": "careless"}):
        assert await found(api, "auditor", **query) == [canary]
        assert await found(api, "approver", **query) == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"since": "last week"}, "must be a date"),
        ({"since": "2026-02-01", "until": "2026-01-01"}, "must end after it starts"),
        ({"text": "a\0"}, "NUL"),
    ],
)
async def test_a_search_that_makes_no_sense_is_refused(api, query, cause):
    reply = await api.get("/v1/holds", **query)

    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


async def test_each_kill_lists_what_it_revoked_even_once_it_is_lifted(api):
    def story(past):
        hold, spared = past.hold(), past.hold(agent="other")
        for each in (hold, spared):
            past.decide(each, "approver-1")
        given = grant(past)
        grant(past, "other")
        past.kill("Still on", agent="idle")
        past.now += 1
        past.kill("It loops", agent="buyer", lasts=60)
        return hold.id, given.id

    hold, given = await happen(api, story)

    first = (await api.get("/v1/kills", limit=1)).json()
    second = (await api.get("/v1/kills", limit=1, cursor=first["next"])).json()

    (in_force,), (lifted,) = first["kills"], second["kills"]
    assert (in_force["in_force"], in_force["revoked"]["count"], second["next"]) == (True, 0, None)
    assert (lifted["in_force"], lifted["lifted_by"]) == (False, "operator-2")
    assert lifted["revoked"]["items"] == await found(api, text=lifted["id"]) == [hold]
    assert [each["id"] for each in lifted["revoked_grants"]["items"]] == [given]
    assert (await api.get(f"/v1/kills/{lifted['id']}")).json() == lifted
    in_fleet = (await api.get("/v1/status")).json()["in_fleet"]
    assert lifted["nodes"] == {"confirmed": [], "unconfirmed": []}
    assert ("No proxy's confirmation" if in_fleet else "a single node") in lifted["nodes_note"]
