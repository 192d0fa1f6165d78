"""Runs a script in a new process without paying again for its slow imports.

Each is forked from a server that has imported the libraries and run nothing, so no state carries
over from one to the next.
"""

import contextlib
import multiprocessing
import os
import runpy
import sys

from tests.support.waiting import PATIENCE


def run_script(command, *, preload, cwd, env):
    """Like `python COMMAND`. It must succeed, and its output is returned."""
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(preload)
    process = forks.Process(target=_run, args=(command, cwd, env))
    process.start()
    try:
        process.join(PATIENCE * 3)
        assert process.exitcode == 0, (cwd / "stderr").read_text()
    finally:
        process.kill()
    return (cwd / "stdout").read_text()


def _run(command, cwd, env):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = command
    sys.stderr = (cwd / "stderr").open("w")
    with (cwd / "stdout").open("w") as stdout, contextlib.redirect_stdout(stdout):
        runpy.run_path(command[0], run_name="__main__")
