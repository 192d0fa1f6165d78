"""Short ids such as `h_4k7w2m9qzx1c`."""

import hashlib
import secrets

# No i, l, o or u: people read ids aloud and type them.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def derived_id(prefix: str, seed: str) -> str:
    """An id that is the same in every process, given the same seed."""
    digest = hashlib.sha256(seed.encode()).digest()
    return f"{prefix}_{''.join(_ALPHABET[byte % len(_ALPHABET)] for byte in digest[:12])}"


def new_id(prefix: str) -> str:
    return f"{prefix}_{''.join(secrets.choice(_ALPHABET) for _ in range(12))}"
