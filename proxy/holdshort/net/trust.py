"""The roots that an origin's certificate must chain to."""

import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import certifi

from holdshort.base.errors import HoldshortError


def system_roots() -> Path:
    return Path(ssl.get_default_verify_paths().cafile or certifi.where())


@dataclass(frozen=True)
class Trust:
    files: tuple[Path, ...]

    @classmethod
    def load(cls, extra: Sequence[Path] = ()) -> Self:
        """The system's roots, and those in each `--upstream-ca` file."""
        for file in extra:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
            except ssl.SSLError as error:
                raise HoldshortError(f"--upstream-ca: {file} holds no PEM certificate.") from error
            except OSError as error:
                raise HoldshortError(f"--upstream-ca: {file}: {error.strerror}.") from error
        return cls((system_roots(), *extra))

    @cached_property
    def context(self) -> ssl.SSLContext:
        """For connections that Holdshort makes with no client behind them."""
        return self.new_context()

    def new_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        for file in self.files:
            context.load_verify_locations(file)
        return context
