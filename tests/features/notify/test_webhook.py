import base64
import re
from pathlib import Path

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from holdshort.core.holds.agent_statement import Ask, WorkContext
from holdshort.core.holds.preview import Preview, PreviewRow, PreviewSection
from holdshort.policy.schema.channels import EVENTS
from tests.support.origin import Answer

MANUAL = (Path(__file__).parents[3] / "docs/team.md").read_text()


async def test_the_payload_verifies_and_has_the_hold_with_its_preview(office):
    await office.configure(office.hook())
    rows = (PreviewRow("price", "12,900", "129,000", "10 times smaller"),)
    hold = await office.describe(
        preview=Preview("A price", (PreviewSection("diff", "Changes", rows=rows),))
    )

    await office.deliver()

    (payload,) = office.heard()
    assert (payload["version"], payload["type"]) == (1, "hold.opened")
    assert payload["data"]["link"] == f"https://inbox.example.com/#/holds/{hold.id}"
    told = payload["data"]["hold"]
    assert (told["state"], told["digest"]) == ("pending", hold.digest)
    assert told["preview"].keys() == {"headline", "sections"}
    assert told["preview"]["sections"][0]["rows"][0]["before"] == "129,000"
    for name in (*payload, *payload["data"], *told, *EVENTS):
        assert re.search(rf'[`"]{name}[`"]', MANUAL), f"the manual lacks {name}"


async def test_the_payload_says_who_asked_and_keeps_their_words_apart(office):
    await office.configure(office.hook())
    await office.describe(ask=Ask("Order", "Costs", {"a\x1b": 1}), work=WorkContext(task="t1"))

    await office.deliver()

    told = office.heard()[0]["data"]["hold"]
    assert (told["kind"], told["raised_by"]) == ("request", "agent")
    assert told["scope"] == {"agent": "agent", "run": None, "task": "t1", "session": None}
    assert told["ask"] == {"action": "Order", "risk": "Costs", "context": {r"a\x1b": 1}}


async def test_while_a_key_is_rotated_both_verify_and_no_other_does(office):
    new, other = ("whsec_" + base64.b64encode(byte * 24).decode() for byte in (b"n", b"o"))
    await office.configure(office.hook())
    (office.folder / "key").write_text(f"{new} {office.key}")
    await office.ask()

    await office.deliver()

    (request,) = office.tries()
    assert Webhook(new).verify(request.body, dict(request.headers)) == office.heard()[0]
    with pytest.raises(WebhookVerificationError):
        Webhook(other).verify(request.body, dict(request.headers))


async def test_escapes_and_direction_changes_arrive_as_visible_text(office):
    await office.configure(office.hook())
    text = "a\x1b[2J\u202eb"
    preview = Preview(
        text, (PreviewSection("diff", text, note=text, rows=(PreviewRow(text, text, text),)),)
    )
    await office.describe(summary=text, url=text, notes=(text,), preview=preview)

    await office.deliver()

    (request,) = office.tries()
    assert request.body.count(rb"a\\x1b[2J\\u202eb") == 9
    assert request.body.isascii()


async def test_a_redirect_is_a_failure_and_is_not_followed(office):
    await office.configure(office.hook())
    office.origin.answer("/hook", Answer(status=307, headers={"location": "/elsewhere"}))
    await office.ask()

    await office.deliver()

    assert office.origin.seen() == ["POST /hook"]
    assert office.workers["hook"].queued == 1


async def test_a_receiver_with_an_untrusted_certificate_is_sent_nothing(office):
    webhook = {"url": f"https://{office.origin.address}/hook", "secret": {"file": "key"}}
    await office.configure({"name": "hook", "webhook": webhook})
    await office.ask()

    await office.deliver()

    assert (office.tries(), office.workers["hook"].outcomes["failed"]) == ([], 1)
