"""The product on a machine that resolves no outside name. Run this file in place of `holdshort`."""

import runpy
import socket

import uvloop

HOSTS = {"localhost": "127.0.0.1", "127.0.0.1": "127.0.0.1", "alias.test": "127.0.0.1"}
_real = socket.getaddrinfo


def getaddrinfo(host, port, *arguments, **options):
    if host not in HOSTS:
        raise socket.gaierror
    return _real(HOSTS[host], port, *arguments, **options)


async def _on_loop(_, *arguments, **options):
    return getaddrinfo(*arguments, **options)


if __name__ == "__main__":
    socket.getaddrinfo, uvloop.Loop.getaddrinfo = getaddrinfo, _on_loop
    runpy.run_module("holdshort", run_name="__main__")
