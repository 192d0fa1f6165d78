import gzip

import pytest

from holdshort.request.formats.inflation import inflated_size
from holdshort.request.http import Request

ZIPPED = gzip.compress(bytes(5000))
FRAMED = b"%x\r\n%s\r\n0\r\n\r\n" % (len(ZIPPED), ZIPPED)


@pytest.mark.parametrize(
    ("coding", "body", "most", "size"),
    [
        ("gzip", ZIPPED, 5000, 5000),
        ("gzip", ZIPPED, 100, 101),
        ("gzip, gzip", gzip.compress(ZIPPED), 9000, 5000),
        ("aws-chunked, gzip", FRAMED, 9000, 5000),
        ("gzip", b"not gzip", 9000, 0),
    ],
)
def test_a_body_is_measured_as_it_would_be_read(coding, body, most, size):
    request = Request("PUT", "https", "a.example", 443, "/", (("Content-Encoding", coding),), body)

    assert inflated_size(request, most) == size
