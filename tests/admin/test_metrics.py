from prometheus_client.parser import text_string_to_metric_families


async def scrape(api):
    families = text_string_to_metric_families((await api.get("/metrics")).text)
    return {
        (sample.name.removeprefix("holdshort_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


async def test_time_to_decision_runs_from_the_holds_opening(api):
    hold, _ = await api.open_hold(), await api.open_hold()
    await api.store.write(lambda tx: tx.execute("UPDATE holds SET created_at = created_at - 1000"))

    await api.post(f"{hold}/approve")

    async def counted():
        found = await scrape(api)
        return found["hold_transitions_total", "approved"] and found

    found = await api.until(counted)
    assert found["time_to_decision_seconds_bucket", "approved", "900.0"] == 0
    assert found["time_to_decision_seconds_bucket", "approved", "3600.0"] == 1
    assert found["time_to_decision_seconds_count", "rejected"] == 0
    assert found["hold_transitions_total", "pending"] == 2
    assert (found["open_holds", "pending"], found["open_holds", "approved"]) == (1, 1)
    assert 1000 <= found["oldest_pending_age_seconds",] < 3600


async def test_with_the_store_down_kills_and_requests_show_and_holds_are_left_out(api):
    api.store.is_broken = True
    api.request_counts["error", "unknown"] = 3
    await api.post("/v1/kill", level="all")

    found = await scrape(api)

    assert found["store_up",] == 0
    assert (found["kills_in_force", "all"], found["kills_in_force", "writes"]) == (1, 0)
    assert found["requests_total", "unknown", "error"] == 3
    assert ("open_holds", "pending") not in found
    assert ("oldest_pending_age_seconds",) not in found
