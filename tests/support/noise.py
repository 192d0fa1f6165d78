"""What a noisy agent sends, and a product that it can run out of descriptors."""

import gzip

from tests.support.product import HOLDSHORT

MIB = 1 << 20


def with_descriptors(limit):
    """For Product's `command`."""
    return ("sh", "-c", f'ulimit -n {limit} && exec "$@"', "sh", *HOLDSHORT)


def head(token, line, *headers):
    lines = (f"{line} HTTP/1.1", f"Proxy-Authorization: Bearer {token}", *headers, "", "")
    return "\r\n".join(lines).encode()


def post(token, url, body, *headers):
    return head(token, f"POST {url}", f"Content-Length: {len(body)}", *headers) + body


def gzipped(token, url, content, *headers):
    headers += ("Content-Encoding: gzip", "Content-Type: text/plain")
    return post(token, url, gzip.compress(content), *headers)


def card_like(size):
    """Numbers that the card detector must check one by one. They compress 400 times over."""
    line = b"4111111111111112 "
    return line * (size // len(line))
