"""What the sequences of registries, Git LFS, Google and Azure cover, and what they do not."""

import gzip
import hashlib
import json
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from holdshort.core.gate.describing import describe
from holdshort.core.holds import decisions, matching, sending
from holdshort.core.kills.kills import KillScope
from holdshort.features.grants.sequence_steps import SequenceObserver
from holdshort.policy.schema.sequences import Sequence
from holdshort.request.http import Request
from tests.support.granting import all_grants, leaves

APP = "https://ghcr.io/v2/acme/app"
DIGEST = "sha256:" + "a" * 64
IBAN = b"pay DE44500105175407324931 now"
JSON = {"content-type": "application/json"}


def call(method, url, body=b"", headers=None):
    parts = urlsplit(url)
    target = url.partition(parts.netloc)[2]
    body = body if isinstance(body, bytes) else json.dumps(body, separators=(",", ":")).encode()
    return Request(method, "https", parts.netloc, 443, target, (*(headers or {}).items(),), body)


async def send(desk, request, status=200, headers=None, body=b""):
    """It must be approved or covered. The origin answers it so."""
    gated, standing = await desk.arrive(request)
    assert standing.claimed
    tap = SequenceObserver.of(desk.node, gated, standing.hold.id)
    tap.begin(status, (*(headers or {}).items(),))
    await desk.write(sending.mark_sent, gated.id, status)
    if learning := tap.feed(body):
        await learning
    await desk.write(matching.leave, gated.id, cut_off=False)


async def approve_and_send(desk, request, *answer):
    await desk.approve(await desk.ask(request))
    await send(desk, request, *answer)


async def assert_held(desk, *requests):
    for request in requests:
        assert not await leaves(desk, request), f"{request.method} {request.target}"


def upload(query="", repository=APP):
    return call("POST", f"{repository}/blobs/uploads/{query}")


class TestRegistry:
    async def test_it_covers_uploads_to_that_repository_and_nothing_that_others_pull(self, desk):
        given = {"Location": "/v2/acme/app/blobs/uploads/u1?_state=a%3D"}
        await approve_and_send(desk, upload(), 202, given)

        await assert_held(
            desk,
            upload(repository=f"{APP}2"),
            upload(repository=f"{APP}/../other"),
            upload(repository="https://quay.io/v2/acme/app"),
            upload("?tag=latest"),
            call("PATCH", f"{APP}/blobs/uploads/u2?_state=a%3D"),
            call("PATCH", f"{APP}/blobs/uploads/u1?_state=b"),
            call("PATCH", f"{APP}/blobs/uploads/u1?_state=a%3D", IBAN),
            call("PUT", f"{APP}/manifests/latest", {}, JSON),
            call("PUT", f"{APP}/manifests/{DIGEST}?tag=latest", {}, JSON),
            call("PUT", f"{APP}/manifests/{DIGEST}", {"Subject": {"digest": DIGEST}}, JSON),
            call("PUT", f"{APP}/manifests/{DIGEST}", {}, {"X-HTTP-Method-Override": "DELETE"}),
            call("DELETE", f"{APP}/manifests/{DIGEST}"),
        )
        assert not await leaves(desk, upload(), "other")
        assert await leaves(desk, call("PUT", f"{APP}/blobs/uploads/u1?digest={DIGEST}&_state=a="))
        assert await leaves(desk, call("POST", f"{APP}/blobs/uploads/?digest={DIGEST}", b"layer"))
        assert await leaves(desk, upload(f"?mount={DIGEST}&from=acme/base"))
        assert await leaves(desk, call("PUT", f"{APP}/manifests/{DIGEST}", {"layers": []}, JSON))

    async def test_the_location_of_a_finished_blob_does_not_cover_its_deletion(self, desk):
        await approve_and_send(desk, upload(), 201, {"Location": f"{APP}/blobs/{DIGEST}"})
        await assert_held(desk, call("DELETE", f"{APP}/blobs/{DIGEST}"))

    async def test_a_token_that_expired_in_the_wait_costs_no_approval(self, desk):
        await approve_and_send(desk, upload(), 401)
        assert await leaves(desk, replace(upload(), headers=(("Authorization", "Bearer new"),)))

    async def test_the_next_push_needs_its_own_approval(self, desk):
        await approve_and_send(desk, upload(), 202)
        await approve_and_send(desk, call("PUT", f"{APP}/manifests/v1", {}, JSON), 201)
        await assert_held(desk, upload())

    async def test_a_rerun_may_start_with_another_layer(self, desk):
        first, second = (upload(f"?mount=sha256:{n}&from=base") for n in "12")
        hold = await desk.ask(first)
        assert (await desk.ask(second)).id == hold.id
        await desk.approve(hold)

        own = await desk.ask(second)

        assert (own.state, await desk.state(hold)) == ("sending", "approved")

    async def test_layers_that_wait_together_each_leave_on_a_hold_of_their_own(self, desk):
        waiting = [await desk.arrive(each) for each in (upload(), upload(), upload("?from=b"))]
        (hold_id,) = {standing.hold.id for _, standing in waiting}
        await desk.approve(waiting[0][1].hold)

        after = [
            await desk.write(matching.look_again, gated, hold_id) for gated, _ in waiting[::-1]
        ]

        assert all(each.claimed for each in after)
        assert len({each.hold.id for each in after}) == 3
        assert after[0].hold.id != hold_id

    async def test_a_layer_that_is_denied_as_it_waits_does_not_get_anothers_answer(self, desk):
        hold = await desk.ask(upload())
        waiting, _ = await desk.arrive(upload("?from=b"))
        await desk.approve(hold)
        await desk.write(matching.leave, waiting.id, cut_off=False)
        await send(desk, upload(), 202)
        denied = replace(waiting, verdict=replace(waiting.verdict, tier=2, denial="No."))

        standing = await desk.write(matching.look_again, denied, hold.id)

        assert (standing.hold.state, standing.claimed) == ("pending", False)

    async def test_a_start_that_loses_its_approval_takes_the_rest_with_it(self, desk):
        await desk.approve(hold := await desk.ask(upload()))
        assert await leaves(desk, upload("?from=a"))
        await desk.write(decisions.withdraw, hold.id, "agent")
        await assert_held(desk, upload("?from=b"))

    async def test_a_registry_of_ones_own_has_a_sequence_only_once_it_is_bound(self, desk):
        own = upload(repository="https://images.example.com/v2/app")
        await desk.approve(await desk.ask(own))
        assert [await leaves(desk, own) for _ in range(2)] == [True, False]

        desk.use_policy("packs: {registry: {at: [images.example.com]}}")
        other = upload(repository="https://images.example.com/v2/other")
        await desk.approve(await desk.ask(other))
        assert [await leaves(desk, other) for _ in range(2)] == [True, True]


def described(data):
    return {"oid": hashlib.sha256(data).hexdigest(), "size": len(data)}


def batch(*files, transfers=("basic", "ssh"), repository="app"):
    url = f"https://github.com/octo/{repository}.git/info/lfs/objects/batch"
    body = {"operation": "upload", "objects": [*map(described, files)], "transfers": transfers}
    return call("POST", url, body, {"content-type": "application/vnd.git-lfs+json"})


class TestGitLfs:
    PUT, VERIFY = "https://objects.example.com/o?sig=1", "https://lfs.github.com/verify"

    async def begin(self, desk):
        actions = {"upload": {"href": self.PUT}, "verify": {"href": self.VERIFY}}
        objects = [described(data) | {"actions": actions} for data in (b"one", b"unasked")]
        answer = gzip.compress(json.dumps({"objects": objects}).encode())
        await approve_and_send(
            desk, batch(b"one", b"two"), 200, {"content-encoding": "gzip"}, answer
        )

    async def test_it_covers_those_objects_at_the_urls_that_the_server_gave(self, desk):
        await self.begin(desk)

        await assert_held(
            desk,
            call("PUT", self.PUT, b"eno"),
            call("PUT", self.PUT, b"two"),
            call("PUT", self.PUT, b"unasked"),
            call("POST", self.PUT, b"one"),
            call("PUT", self.PUT, b"one", {"X-HTTP-Method-Override": "DELETE"}),
            call("PUT", f"{self.PUT}&acl", b"one"),
            call("PUT", "https://other.example.com/o?sig=1", b"one"),
            call("POST", self.VERIFY, described(b"one") | {"more": 1}),
            batch(b"one", b"three"),
            batch(b"one", repository="other"),
        )
        assert not await leaves(desk, call("PUT", self.PUT, b"one"), "other")
        assert await leaves(desk, call("PUT", self.PUT, b"one"))
        assert await leaves(desk, call("POST", self.VERIFY, described(b"one")))
        assert await leaves(desk, batch(b"two"))

    @pytest.mark.parametrize("host", ["github.com", "objects.example.com"])
    async def test_a_kill_of_either_host_ends_it(self, desk, host):
        await self.begin(desk)
        await desk.switch.kill(KillScope(host=host), "operator", None)
        assert [each.state for each in await all_grants(desk)] == ["revoked"]

    async def test_the_order_of_its_lists_does_not_make_another_request(self, desk):
        async def fingerprint(*files, **options):
            return (await desk.arrive(batch(*files, **options)))[0].fingerprint

        first = await fingerprint(b"one", b"two")

        assert await fingerprint(b"two", b"one", transfers=("ssh", "basic")) == first
        assert await fingerprint(b"one", b"three") != first
        assert await fingerprint(b"one", b"two", transfers=("basic",)) != first


class TestGoogle:
    START = "https://storage.googleapis.com/upload/storage/v1/b/reports/o?uploadType=resumable"

    @pytest.mark.parametrize("header", ["Location", "X-Goog-Upload-URL"])
    async def test_it_covers_that_session_until_its_last_chunk(self, desk, header):
        def chunk(session, sent):
            url = f"{self.START}&upload_id={session}"
            return call("PUT", url, b"data", {"content-range": f"bytes {sent}"})

        start = call("POST", self.START, {"name": "q3.csv"}, JSON)
        await approve_and_send(desk, start, 200, {header: f"{self.START}&upload_id=u1"})

        await assert_held(desk, start, chunk("u2", "0-3/8"), chunk("u1&name=other", "0-3/8"))
        await send(desk, chunk("u1", "0-3/*"), 308)
        await send(desk, chunk("u1", "4-7/8"))
        await assert_held(desk, chunk("u1", "8-11/12"))

    async def test_a_mail_is_read_before_it_is_sent(self, desk):
        url = "https://gmail.googleapis.com/upload/gmail/v1/users/me/messages/send?uploadType=resumable"
        mail = b"To: buyer@example.com\r\nSubject: Hi\r\n\r\nHello"
        request = call("PUT", f"{url}&upload_id=u1", mail)  # Google's client names no media type

        gated, standing = await desk.arrive(request)

        assert standing.hold.state == "pending"
        assert "buyer@example.com" in gated.description.summary


class TestAzure:
    BLOB = "https://acme.blob.core.windows.net/reports/q3.csv"

    def block(self, id_, body=b"data", headers=None, blob=BLOB):
        return call("PUT", f"{blob}?comp=block&blockid={id_}", body, headers)

    async def test_it_covers_that_blob_until_its_block_list(self, desk):
        commit = call("PUT", f"{self.BLOB}?comp=blocklist", b"<BlockList/>")
        await approve_and_send(desk, self.block(1), 201)

        await assert_held(
            desk,
            self.block(2, blob=f"{self.BLOB}.bak"),
            self.block(2, b"", {"x-ms-copy-source": f"{self.BLOB}.bak"}),
            self.block("2&comp=tier"),
            replace(commit, headers=(("x-ms-legal-hold", "true"),)),
            replace(commit, headers=(("x-ms-expiry-time", "1"),)),
            replace(commit, headers=(("x-ms-access-tier", "Archive"),)),
            call("PUT", self.BLOB, b"data"),
            call("DELETE", self.BLOB),
        )
        await send(desk, self.block(2), 201)
        await send(desk, commit, 201)
        await assert_held(desk, self.block(3), commit)

    async def test_approving_a_block_with_a_finding_approves_no_other(self, desk):
        await approve_and_send(desk, self.block(1, IBAN), 201)
        await assert_held(desk, self.block(2, IBAN), self.block(3))


@pytest.mark.parametrize(
    "request_",
    [
        batch(b"one", b"two", transfers=("ssh", "basic")),
        call("POST", TestGoogle.START, headers={"X-Goog-Api-Client": "gdcl/2"}),
        call(
            "POST",
            "https://mcp-proxy.anthropic.com/v1/mcp/mcpsrv_1",
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "send"}},
            JSON,
        ),
    ],
)
async def test_a_hold_from_before_these_packs_still_matches_its_retry(desk, request_):
    current = desk.policy
    desk.use_policy("packs: {git: false, google-uploads: false, mcp: false}")
    hold = await desk.ask(request_)

    gated = await describe(desk.node, request_, "agent", current, current.judge(request_, "agent"))

    assert gated.fingerprint == hold.fingerprint


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"steps": "b"}, 'needs either "id"'),
        ({"steps": "b", "same": "path", "id": {"answer": "a", "query": "q"}}, 'needs either "id"'),
        ({"steps": "b", "follow": "location", "until": "c"}, '"until" needs "same"'),
        ({"follow": "location"}, "covers nothing"),
    ],
)
def test_a_sequence_that_cannot_work_is_refused(keys, complaint):
    bounds = {"covers": "the rest", "count": 1, "bytes": 1, "within": "1h"}
    with pytest.raises(ValueError, match=complaint):
        Sequence.model_validate({"start": "a", **bounds, **keys})
