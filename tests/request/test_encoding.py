import gzip
import sys
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.request.formats.encoding import Unreadable, decoded_body
from holdshort.request.http import Request

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

TEXT = b"".join(b"%d," % (n * n) for n in range(60_000))
CODINGS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", zstd.compress),
    ("GZIP, identity, zstd", lambda data: zstd.compress(gzip.compress(data))),
]


def decode(coding, body, limit=1 << 20):
    headers = (("Content-Encoding", coding),)
    return decoded_body(Request("POST", "https", "a.test", 443, "/", headers, body), limit)


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
class TestEachCoding:
    def test_is_undone_up_to_the_limit(self, coding, compress):
        assert decode(coding, compress(TEXT), len(TEXT)) == TEXT

    def test_is_unreadable_past_the_limit(self, coding, compress):
        with pytest.raises(Unreadable, match="inflates to more than 1 MiB"):
            decode(coding, compress(bytes(8 << 20)))

    def test_is_unreadable_when_cut_short_or_followed_by_more(self, coding, compress):
        for broken in (compress(TEXT)[:-3], compress(TEXT) + b"amount=9000"):
            with pytest.raises(Unreadable, match="not valid"):
                decode(coding, broken)


@pytest.mark.parametrize(("coding", "compress"), [CODINGS[0], CODINGS[4]])
def test_a_second_member_is_shown_too(coding, compress):
    assert decode(coding, compress(TEXT) + compress(b"more")) == TEXT + b"more"


@pytest.mark.parametrize(("coding", "why"), [("lzma", "is not gzip"), ("br," * 5, "4 times")])
def test_an_unknown_coding_or_too_many_is_unreadable(coding, why):
    with pytest.raises(Unreadable, match=why):
        decode(coding, b"x")


@given(st.sampled_from(CODINGS), st.integers(0, 30), st.binary(min_size=1, max_size=4))
def test_damage_raises_nothing_but_unreadable(coding, at, damage):
    name, compress = coding
    body = compress(TEXT[:100])
    try:
        result = decode(name, body[:at] + damage + body[at:], 1000)
    except Unreadable:
        return
    assert len(result) <= 1000
