"""Which names of headers, parameters and fields suggest a credential."""

import re
from functools import lru_cache
from urllib.parse import unquote

# Words may be joined by _, - or a dot, or by nothing.
_ENDING_WORDS = (
    *("password", "passwd", "passphrase", "pwd", "password confirmation", "secret", "token"),
    *("credential", "credentials", "cookie", "client assertion", "code verifier", "cvc", "cvv"),
    *("api key", "app key", "application key", "auth key", "access key", "secret key", "jwt"),
    *("private key", "master key", "account key", "signing key", "encryption key", "license key"),
    *("encryption customer key", "subscription key", "functions key", "authorization"),
    *("secret string", "secret binary", "secret key base", "client key data", "dockerconfigjson"),
    *("db pass", "pg pass", "ssh pass", "smtp pass", "admin pass", "root pass"),
    *("cvc2", "cvv2", "cvn", "security code", "card code", "verification value"),
)
_ENDINGS = tuple(words.replace(" ", "") for words in _ENDING_WORDS)
# Only as a word of its own, since "bypass" and "compass" end so too.
_SHORT_ENDING = re.compile(r"(?:^|[^A-Za-z])(?i:pass|pw)$|[a-z](?:Pass|Pw)$")
# In a body these are content, such as the signature of a mail.
_ENVELOPE_ENDINGS = ("signature", "auth", "authentication", "sessionid")
_ENVELOPE_NAMES = ("sig",)
# Tokens that mark a place in a list, name a try, or are an asset or a piece of text.
_LOOK_ALIKES = tuple(
    f"{kind}token"
    for kind in (
        *("page", "next", "continuation", "pagination", "cursor", "starting", "sync", "skip"),
        *("delta", "resume", "change", "client", "clientrequest", "idempotency", "creation"),
        *("buy", "sell", "from", "input", "output", "stop", "eos", "bos", "pad"),
    )
) + tuple(f"{kind}pass" for kind in ("boarding", "day", "season", "first", "second", "render"))

# By whole name, since the agent chooses the names: S3 would store an x-amz-meta-token.
CREDENTIAL_HEADERS = frozenset(
    {
        *("authorization", "x-api-key", "api-key", "apikey", "x-goog-api-key", "x-auth-token"),
        *("private-token", "x-shopify-access-token", "x-vault-token", "ocp-apim-subscription-key"),
    }
)
"""Those known to carry a credential and nothing else."""

ENDING = rf"(?i:{'|'.join(_ENDING_WORDS).replace(' ', '[_.-]?')}|pass|pw)"
BODY_NAME = rf"[\w.-]*{ENDING}"
"""A pattern that finds the candidates for `is_credential_name` in a body."""


def is_credential_name(name: bytes, *, envelope: bool = False) -> bool:
    """`envelope` is for headers and the query. Of `user[password]`, the last part counts."""
    return _is_credential_name(name[-100:], envelope)


def is_named(name: bytes, names: frozenset[str]) -> bool:
    """Whether a pack gives this name, or one that it lies under, as `data[key]` does `data`."""
    if not names:
        return False
    text = unquote(name.decode("latin-1")).lower()
    return text in names or not names.isdisjoint(text.replace("]", "").split("["))


@lru_cache(maxsize=1024)
def _is_credential_name(name: bytes, envelope: bool) -> bool:
    last = unquote(name.decode("latin-1")).rstrip("]").rpartition("[")[2]
    word = "".join(filter(str.isalnum, last)).lower()
    if word.endswith(_LOOK_ALIKES) or word == "totoken":
        return False
    if envelope and (word in _ENVELOPE_NAMES or word.endswith(_ENVELOPE_ENDINGS)):
        return True
    return word.endswith(_ENDINGS) or _SHORT_ENDING.search(last) is not None
