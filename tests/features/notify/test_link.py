import json

from tests.support.origin import Answer


async def test_apprise_gets_a_link_and_no_word_of_the_agents_until_it_answers(office):
    (office.folder / "pager").write_text(f"json://{office.origin.address}/pager")
    await office.configure({"name": "pager", "apprise": {"file": "pager"}})
    office.origin.answer("/pager", Answer(status=500))
    hold = await office.describe(summary="@everyone", url="@everyone", claimed_reason="@everyone")

    await office.deliver()
    office.origin.answer("/pager", Answer())
    await office.deliver(after=1)
    await office.approve(hold)
    await office.expire()
    await office.deliver()

    told = [json.loads(request.body) for request in office.tries("pager")]
    assert [each["title"] for each in told] == [
        *[f"Hold {hold.id} needs a decision"] * 2,
        f"The approval of hold {hold.id} by approver expired unused",
    ]
    assert told[1]["message"].endswith(f"https://inbox.example.com/#/holds/{hold.id}")
    assert b"everyone" not in office.origin.received()
    assert b"shop.example.com" not in office.origin.received()
