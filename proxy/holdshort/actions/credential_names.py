"""Which names of headers, parameters and fields promise a credential."""

from functools import lru_cache
from urllib.parse import unquote

_ENDINGS = (
    *("password", "passwd", "passphrase", "pwd", "passwordconfirmation", "secret", "token"),
    *("credential", "credentials", "cookie", "assertion", "codeverifier", "cvc", "cvv", "jwt"),
    *("apikey", "appkey", "applicationkey", "authkey", "accesskey", "secretkey", "privatekey"),
    *("masterkey", "accountkey", "signingkey", "encryptionkey", "customerkey", "licensekey"),
    *("subscriptionkey", "functionskey", "secretstring", "secretbinary", "authorization"),
)
# In a body these are content, such as the signature of a mail.
_ENVELOPE_ENDINGS = ("signature", "auth", "authentication", "sessionid")
_ENVELOPE_NAMES = ("sig", "pass")
# Tokens that mark a place in a list, name a try, or are an asset or a piece of text.
_LOOK_ALIKES = tuple(
    f"{kind}token"
    for kind in (
        *("page", "next", "continuation", "pagination", "cursor", "starting", "sync", "skip"),
        *("delta", "resume", "change", "client", "clientrequest", "idempotency", "creation"),
        *("buy", "sell", "from", "input", "output", "stop", "eos", "bos", "pad"),
    )
)


def _name_pattern(endings: tuple[str, ...]) -> str:
    spelt = (
        ending.replace("key", "[_.-]?key").replace("confirmation", "_?confirmation")
        for ending in endings
    )
    return "|".join(spelt).replace("codeverifier", "code_?verifier")


BODY_NAME = rf"[\w.-]*(?i:{_name_pattern(_ENDINGS)})"
"""A pattern that finds the candidates for `is_credential_name` in a body."""


def is_credential_name(name: bytes, *, envelope: bool = False) -> bool:
    """`envelope` is for headers and the query. Of `user[password]`, the last part counts."""
    return _is_credential_name(name[-100:], envelope)


@lru_cache(maxsize=1024)
def _is_credential_name(name: bytes, envelope: bool) -> bool:
    last = unquote(name.decode("latin-1")).rstrip("]").rpartition("[")[2]
    word = "".join(filter(str.isalnum, last)).lower()
    if word.endswith(_LOOK_ALIKES) or word == "totoken":
        return False
    if envelope and (word in _ENVELOPE_NAMES or word.endswith(_ENVELOPE_ENDINGS)):
        return True
    return word.endswith(_ENDINGS)
