import gzip
from functools import partial

import pytest

from holdshort.request.http import Request
from holdshort.request.parsed import inflated_size

# With no time in it, or the ids of the tests would differ between workers.
compress = partial(gzip.compress, mtime=0)
ZIPPED = compress(bytes(5000))
FRAMED = b"%x\r\n%s\r\n0\r\n\r\n" % (len(ZIPPED), ZIPPED)


@pytest.mark.parametrize(
    ("coding", "body", "most", "size"),
    [
        ("gzip", ZIPPED, 5000, 5000),
        ("gzip", ZIPPED, 100, 101),
        ("gzip, gzip", compress(ZIPPED), 9000, 5000),
        ("aws-chunked, gzip", FRAMED, 9000, 5000),
        ("gzip", b"not gzip", 9000, 0),
    ],
)
def test_a_body_is_measured_as_it_would_be_read(coding, body, most, size):
    request = Request("PUT", "https", "a.example", 443, "/", (("Content-Encoding", coding),), body)

    assert inflated_size(request, most) == size
