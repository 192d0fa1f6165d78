"""An outline is nested tuples of the parts of a request that count. `digest` hashes one."""

import hmac

type Outline = bytes | str | tuple[Outline, ...]


def digest(key: bytes, purpose: str, outline: Outline) -> str:
    mac = hmac.new(key, f"holdshort {purpose}".encode(), "sha256")
    _feed(mac, outline)
    return mac.hexdigest()


def _feed(mac: hmac.HMAC, outline: Outline) -> None:
    """Each piece has its kind and its length before it, so that no two outlines run together."""
    if isinstance(outline, tuple):
        mac.update(b"(" + len(outline).to_bytes(8))
        for part in outline:
            _feed(mac, part)
        return
    data = outline.encode(errors="surrogatepass") if isinstance(outline, str) else outline
    mac.update(b"=" + len(data).to_bytes(8))
    mac.update(data)
