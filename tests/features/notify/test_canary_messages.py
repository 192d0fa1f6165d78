import json
from collections import Counter

from holdshort.core.holds import records
from holdshort.features.canaries.service import CanaryService
from tests.support.desk import order


async def test_a_canary_is_announced_like_a_real_hold_and_then_revealed(office):
    await office.configure(office.hook(), {"name": "desk", "slack": "C0123456789"}, users={})
    await office.ask(order(b"qty=3"))
    planter = CanaryService(office.store, lambda: office.policy, Counter())
    canary = await office.write(records.load, await planter.plant("admin"))
    real = await office.ask(order(b"qty=300"))
    await office.deliver()

    def posted(hold, route):
        bodies = (each.body.decode() for each in office.origin.requests if route in each.path)
        (body,) = (each for each in bodies if f"Hold {hold.id}" in each)
        return body.replace(hold.id, "ID").replace(hold.digest, "DIGEST")

    assert posted(canary, "chat.postMessage") == posted(real, "chat.postMessage")
    # With no reason and no preview, only the true value beside it shows the fault.
    assert '"text":"3","style":{"code":true}' in posted(canary, "chat.postMessage")
    _, *heard = (each["data"]["hold"] | {"id": "", "digest": ""} for each in office.heard())
    assert heard[0] == heard[1]

    await office.approve(canary)
    await office.deliver()
    assert office.types()[-1] == "hold.closed"
    told = office.heard()[-1]["data"]["hold"]["canary"]
    assert (told["fault"], told["caught"]) == ("amount", False)
    update = posted(canary, "chat.update")
    assert json.loads(update)["text"] == "Hold ID was a canary"
    assert "was 300, in place of 3" in update
    assert "Approved by" not in update
