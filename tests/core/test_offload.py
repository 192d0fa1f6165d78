import threading

import pytest

from holdshort.core.offload import offload
from holdshort.policy.loader import load_policy
from holdshort.request.http import Request


async def is_judged_inline(policy, target, body=b""):
    request = Request("POST" if body else "GET", "https", "shop.example.com", 443, target, (), body)

    def judge():
        policy.judge(request, "agent")
        return threading.current_thread()

    return await offload(request, judge) is threading.current_thread()


@pytest.mark.parametrize(
    ("target", "body", "inline"),
    [
        ("/orders?page=2", b"", True),
        ("/orders", b'{"item": 7}', True),
        ("/orders", b"a[b]=1&" * 500, False),
        ("/orders?" + "a[b]=1&" * 500, b"", False),
        ("/run", b'{"sql": "drop table a"}', False),
        ("/run?sql=drop+table+a", b"", False),
        ("/a/../%2f;b//c", b"", False),
        ("/graphql?query={a}", b"", False),
        ("/orders?_method=" + ",".join(f"M{n}" for n in range(50)), b"", False),
    ],
    ids=lambda value: str(value)[:24],
)
async def test_only_plain_requests_are_judged_on_the_event_loop(target, body, inline):
    policy = load_policy(None)
    await is_judged_inline(policy, target, body)  # which loads what it needs

    assert await is_judged_inline(policy, target, body) == inline


async def test_a_pack_is_first_read_off_the_event_loop(tmp_path):
    (tmp_path / "shop.yaml").write_text("hosts: [shop.example.com]\nrules: [{tier: 0}]")
    (tmp_path / "policy.yaml").write_text("packs: {shop: {file: shop.yaml}}")
    policy = load_policy(tmp_path / "policy.yaml")

    assert [await is_judged_inline(policy, "/") for _ in range(2)] == [False, True]
