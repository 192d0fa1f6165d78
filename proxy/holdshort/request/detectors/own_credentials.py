"""Tells a leaked secret from the request's own credential, sent to the service that issued it."""

import binascii
from base64 import urlsafe_b64decode
from dataclasses import dataclass
from functools import lru_cache

from holdshort.request.detectors.hit import Hit
from holdshort.request.http import Headers
from holdshort.request.redaction.credential_fields import is_credential_name
from holdshort.request.redaction.secrets import Secrets
from holdshort.request.scanning import Pattern

_GOOGLE = ("googleapis.com", "google.com")
ISSUER_DOMAINS = {
    "Anthropic or OpenAI key": ("anthropic.com", "openai.com"),
    "Stripe key": ("stripe.com",),
    "GitHub token": ("github.com", "githubusercontent.com"),
    "GitLab token": ("gitlab.com",),
    "Slack token": ("slack.com",),
    "Slack webhook": ("slack.com",),
    "Discord webhook": ("discord.com", "discordapp.com"),
    "Google API key": _GOOGLE,
    "Google OAuth credential": _GOOGLE,
    "SendGrid key": ("sendgrid.com",),
    "Shopify token": ("myshopify.com", "shopify.com"),
    "Telegram bot token": ("api.telegram.org",),
    "npm token": ("npmjs.org",),
    "PyPI token": ("pypi.org",),
    "Hugging Face token": ("huggingface.co",),
    "Linear key": ("linear.app",),
    "Notion token": ("notion.com",),
}
_JWT = "JSON Web Token"
_FIELD = Pattern(r"""([\w.-]+)\]?(?:=|["']\s*:\s*["']|>|"\r\n\r\n)(?:Bearer[ +])?$""")
# Browsers can give a WebSocket its credential only as a subprotocol.
_PRESENTING = Pattern(
    r"(?i)auth|token|key|secret|cookie|credential|session|pass|signature|websocket-protocol"
)
# Object stores keep these with the object, whatever they are called.
_STORED = Pattern(r"(?i)-meta-")
_OTHER_NAMES = ("key", "assertion", "id_token_hint")
_EXCHANGE = Pattern(r"grant_?[Tt]ype|client_?[Ii]d|token_type_hint|WebIdentityToken")
_BEARER_CLAIM = Pattern(r'"(?:sub|email|scope|scp|roles?)"\s*:')


@dataclass(frozen=True, slots=True)
class SecretDestination:
    host: str
    secrets: Secrets

    def owns(self, hit: Hit, text: bytes, place: str) -> bool:
        """Whether the secret belongs here. A GitHub token does in `access_token`, not in a gist."""
        if place == "headers":
            # Gateways pass JWTs on under every name, and anyone can issue one.
            return hit.label == _JWT or self._issued(hit)
        field = _field(text, hit.start)
        if field in self.secrets.names and field not in self.secrets.fields:
            return True
        if place == "path" and any(hit.value.decode("latin-1") in v for v in self.secrets.values):
            return True
        is_presented = (
            place == "path"
            or field in _OTHER_NAMES
            or is_credential_name(field.encode(), envelope=True)
        )
        if hit.label != _JWT:
            return is_presented and self._issued(hit)
        # Anyone can issue one, so the host says nothing.
        if place == "body":
            return is_presented and _EXCHANGE.search(text) is not None
        return is_presented or not _names_its_bearer(hit.value)

    def _issued(self, hit: Hit) -> bool:
        return f".{self.host}".endswith(
            tuple(f".{home}" for home in ISSUER_DOMAINS.get(hit.label, ()))
        )


def other_headers(headers: Headers, secrets: Secrets) -> bytes:
    """The values of the headers that are not meant to carry a credential.

    Any host may be a GitLab or a company's own gateway, so the header's name alone decides.
    """
    values = (
        value
        for name, value in headers
        if not (_presents(name) or (secrets.names and name.lower() in secrets.names))
    )
    return "\n".join(values).encode("latin-1", "replace")


@lru_cache(maxsize=256)
def _presents(header: str) -> bool:
    name = header.encode("latin-1", "replace")
    return _PRESENTING.occurs(name) and not _STORED.occurs(name)


def _field(text: bytes, start: int) -> str:
    before = text[max(start - 100, 0) : start]
    return next((before[slice(*name)].decode().lower() for (name,) in _FIELD.spans(before)), "")


def _names_its_bearer(token: bytes) -> bool:
    """Whether a JWT names a person or a right. One that only signs a link does not."""
    try:
        return _BEARER_CLAIM.search(urlsafe_b64decode(token.split(b".")[1] + b"==")) is not None
    except binascii.Error:
        return True
