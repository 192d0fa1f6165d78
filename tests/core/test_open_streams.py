import pytest

from holdshort.core.gate.gate import Gate
from holdshort.core.gate.open_streams import review_all
from holdshort.core.gate.refusal import Status
from holdshort.policy.policy import Policy
from holdshort.request.http import Request
from tests.support.callers import Caller

UPGRADE = Request("GET", "https", "a.test", 443, "/", (("Upgrade", "websocket"),), b"")
UPLOAD = Request("PUT", "https", "a.test", 443, "/", (("Transfer-Encoding", "chunked"),), None)
RULE = "rules: [{match: {host: a.test}, %s}]"


class Sender(Caller):
    is_cut = is_done = False

    def cut(self):
        self.is_cut = True

    def has_left(self):
        return self.is_done


@pytest.fixture(autouse=True)
def passing(desk):
    desk.use_policy(RULE % "tier: 0")


@pytest.mark.parametrize("request_", [UPGRADE, UPLOAD], ids=["upgrade", "upload"])
async def test_a_policy_that_comes_while_it_is_admitted_is_not_missed(desk, request_):
    gate = Gate(desk.node)
    gate.log.observers.append(lambda *_: desk.use_policy(RULE % "deny: No."))

    permit = await gate.admit(request_, Sender())

    assert not permit.depart()
    assert (await permit.fail("It was stopped.")).status is Status.DENIED


async def test_an_upload_that_has_wholly_left_gets_its_answer(desk):
    sender = Sender()
    assert (await Gate(desk.node).admit(UPLOAD, sender)).depart()
    sender.is_done = True

    desk.use_policy(RULE % "deny: No.")
    await review_all(desk.node)

    assert not sender.is_cut


@pytest.mark.parametrize(("says", "is_cut"), [("tier: 2", False), ("deny: No.", True)])
async def test_in_shadow_mode_only_a_denial_cuts(desk, says, is_cut):
    await Gate(desk.node, shadow=True).admit(UPGRADE, sender := Sender())

    desk.use_policy(RULE % says)
    await review_all(desk.node)

    assert sender.is_cut == is_cut


async def test_a_fault_in_the_review_cuts(desk, monkeypatch):
    await Gate(desk.node).admit(UPGRADE, sender := Sender())

    monkeypatch.setattr(Policy, "judge", lambda *_: 1 / 0)
    await review_all(desk.node)

    assert sender.is_cut
