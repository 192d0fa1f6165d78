"""The product as an addon of stock mitmdump or mitmweb."""

import json
import os
import shutil
from importlib import resources

import pytest

from tests.support.forking import Forked
from tests.support.product import HOLDSHORT, Product

_OPTIONS = ("--data-dir", "--admin", "--policy", "--agent", "--wait")
_SWITCHES = ("--gateway", "--shadow")


class AddonProduct(Product):
    """Takes the flags of `holdshort run`, and gives each to the addon as its user would.

    `before` and `after` are mitmproxy's own arguments, on each side of the addon's `-s`.
    """

    def __init__(self, folder, *flags, program="mitmdump", before=(), after=(), **options):
        super().__init__(folder, *flags, **options)
        self.script = folder / "holdshort_script.py"
        shutil.copy(resources.files("holdshort_addons") / "script.py", self.script)
        self._program = program
        self._arguments = ["--set", f"confdir={folder / 'mitmproxy'}", "--listen-port", "0"]
        self._arguments += ["--listen-host", "127.0.0.1", *before, "-s", self.script, *after]

    def _spawn(self, env):
        arguments, words = list(self._arguments), map(str, self.command[len(HOLDSHORT) + 1 :])
        for flag in words:
            name = "holdshort" + flag[1:].replace("-", "_")
            value = "1" if flag in _SWITCHES else next(words)
            if flag in _OPTIONS:
                arguments += ["--set", f"{name}={value}"]
            else:
                between = os.pathsep if flag == "--upstream-ca" else " "
                env[name.upper()] = between.join(filter(None, [env.get(name.upper()), value]))
        return Forked(arguments, env, self._stdout, self._stderr, program=self._program)

    def log(self):
        """Holdshort's lines, without mitmproxy's."""
        lines = self.stdout().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith('{"time"')]


LISTENERS = {"engine": Product, "addon": AddonProduct}

# The fixtures `product` and `launch` then give each listener in turn.
both_listeners = pytest.mark.parametrize("listener_kind", LISTENERS)
