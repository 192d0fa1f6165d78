"""The variables that hold a proxy's secrets: it publishes their names, and `exec` drops them."""

import hashlib
import os

FILE = "secret-variables.json"
ROUTE = "/v1/secret-variables"

type SecretVariables = dict[str, list[str]]
"""Each name, with the digests of the placeholders that an agent may have in it instead."""


def digest(placeholder: str) -> str:
    return hashlib.sha256(os.fsencode(placeholder)).hexdigest()
