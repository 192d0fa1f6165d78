"""A session's two secrets: one is sent in a cookie, and the other in a CSRF header."""

from aiohttp import web

from holdshort.auth import tokens
from holdshort.auth.sessions import SESSION_SECONDS, SessionSecret

CSRF_HEADER = "Holdshort-CSRF"


def session_of(request: web.Request) -> SessionSecret | None:
    csrf = request.headers.get(CSRF_HEADER)
    cookie = request.cookies.get(_name(csrf)) if csrf else None
    return SessionSecret(cookie, csrf) if cookie and csrf else None


def give(request: web.Request, response: web.Response, halves: SessionSecret) -> None:
    _set(request, response, halves.csrf, halves.cookie, SESSION_SECONDS)


def clear(request: web.Request, response: web.Response, halves: SessionSecret) -> None:
    _set(request, response, halves.csrf, "", 0)


def _set(request: web.Request, response: web.Response, csrf: str, value: str, seconds: int) -> None:
    # Behind a proxy that terminates TLS, only the browser's Origin shows that HTTPS is in use.
    secure = request.secure or request.headers.get("Origin", "").startswith("https://")
    response.set_cookie(
        _name(csrf), value, max_age=seconds, httponly=True, samesite="Strict", secure=secure
    )


def _name(csrf: str) -> str:
    # Browsers share cookies across ports, so each session needs a cookie name of its own.
    return f"holdshort_{tokens.hashed(csrf)[:8]}"
