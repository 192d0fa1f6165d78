"""The web inbox's files. They hold no data, so they need no sign-in."""

from functools import cache
from importlib import resources

from aiohttp import web

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
# With no Trusted Types policy allowed, the browser refuses to parse any string as markup.
_PROTECTIONS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
}


def routes() -> list[web.RouteDef]:
    return [web.get("/", _serve), web.get("/inbox/{name}", _serve)]


async def _serve(request: web.Request) -> web.Response:
    name = request.match_info.get("name", "index.html")
    if name not in _files():
        raise web.HTTPNotFound
    content_type = _TYPES[name.rpartition(".")[2]]
    return web.Response(
        body=_files()[name], content_type=content_type, charset="utf-8", headers=_PROTECTIONS
    )


@cache
def _files() -> dict[str, bytes]:
    return {
        file.name: file.read_bytes()
        for file in (resources.files("holdshort.admin") / "inbox").iterdir()
        if file.name.rpartition(".")[2] in _TYPES
    }
