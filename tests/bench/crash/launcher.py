"""What each forked process runs: the `holdshort` command, sabotaged only if a test asks."""

import os
import sys
from dataclasses import replace

from holdshort.cli.main import main
from holdshort.holds import sending
from holdshort.holds.model import State
from tests.support.product import environment


def launch(arguments, log, sabotage=None):
    with log.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    clean = environment()
    os.environ.clear()
    os.environ.update(clean)
    if sabotage:
        sabotage()
    sys.argv = ["holdshort", *map(str, arguments)]
    main()


def break_compare_and_swap():
    """A claim compares, and reports success, but swaps nothing."""
    sending.claim = lambda tx, hold, *_, **__: replace(hold, state=State.SENDING)
