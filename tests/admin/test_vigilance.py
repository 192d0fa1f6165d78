import asyncio

import pytest

from holdshort.admin.handlers import oversight


async def test_with_no_data_every_rate_is_null_and_no_day_is_missing(api):
    found = (await api.get("/v1/vigilance")).json()

    total = found["total"]
    assert (total["calls"], total["gated_share"], total["reject_rate"]) == (0, None, None)
    assert total["reading_seconds"] == {"count": 0, "median": None, "p10": None, "p90": None}
    assert (total["canaries"]["decided"], total["canaries"]["high"]) == (0, None)
    assert (found["period"], len(found["periods"])) == ("day", 31)
    assert found["rules"] == found["people"] == found["warnings"] == []


async def test_weeks_start_on_monday_and_an_offset_needs_no_escape(api):
    query = "since=2026-03-04&until=2026-03-16T02:00:00+02:00&period=week"

    found = (await api.request("GET", f"/v1/vigilance?{query}")).json()

    assert found["until"] == "2026-03-16T00:00:00.000Z"
    assert [each["start"][:10] for each in found["periods"]] == ["2026-03-02", "2026-03-09"]


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ({"since": "yesterday"}, "must be a date or a time"),
        ({"since": "0001-01-01"}, "between the years"),
        ({"since": "2026-02-01", "until": "2026-02-01"}, "must be before"),
        ({"since": "2001-01-01", "period": "week"}, "At most 1,100 days"),
        ({"since": "2026-01-01", "until": "2026-03-01", "period": "hour"}, "1,416 hours"),
        ({"period": "month"}, "period"),
    ],
)
async def test_a_range_that_cannot_be_measured_is_refused_with_the_cause(api, query, complaint):
    reply = await api.get("/v1/vigilance", **query)

    assert reply.status_code == 422
    assert complaint in reply.json()["detail"]


async def test_with_the_store_down_no_old_figure_is_served(api, monkeypatch):
    # However busy the machine, each scrape measures afresh and waits for that.
    monkeypatch.setattr("holdshort.admin.metrics._SLOW_SECONDS", float("inf"))
    monkeypatch.setattr("holdshort.admin.metrics._TIMEOUT_SECONDS", None)
    assert "holdshort_vigilance_calls" in (await api.get("/metrics")).text
    api.store.is_broken = True

    assert (await api.get("/v1/vigilance")).status_code == 503
    assert "holdshort_vigilance" not in (await api.get("/metrics")).text


async def test_a_ninth_measurement_at_once_is_refused_until_the_others_end(api, monkeypatch):
    measure, go = oversight.measure_in_steps, asyncio.Event()

    async def slowly(*arguments):
        await go.wait()
        return await measure(*arguments)

    monkeypatch.setattr(oversight, "measure_in_steps", slowly)
    asked = [asyncio.create_task(api.get("/v1/vigilance")) for _ in range(9)]
    await asyncio.wait(asked, return_when=asyncio.FIRST_COMPLETED)
    go.set()

    assert sorted(each.status_code for each in await asyncio.gather(*asked)) == [200] * 8 + [429]
    assert (await api.get("/v1/vigilance")).status_code == 200
