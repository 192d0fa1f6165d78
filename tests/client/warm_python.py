"""Runs each script in a new process, without paying again for its slow imports.

Each is a fork of one process that has imported the libraries and run nothing, so no state carries
over from one to the next.
"""

import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def warm_python(libraries, env):
    """Gives `run(command, cwd)`, which is like `python COMMAND`. It returns the output."""

    def run(command, cwd):
        print(json.dumps([command, str(cwd)]), file=parent.stdin, flush=True)
        assert parent.stdout.readline() == "0\n", (cwd / "stderr").read_text()
        return (cwd / "stdout").read_text()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, __file__, *libraries]
    with subprocess.Popen(command, env=env, process_group=0, **pipes) as parent:
        try:
            yield run
        finally:
            os.killpg(parent.pid, signal.SIGKILL)


def _serve(libraries):
    for name in libraries:
        importlib.import_module(name)
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitpid(child, 0)[1], flush=True)
            continue
        sys.argv, cwd = json.loads(line)
        os.chdir(cwd)
        for number, name in ((1, "stdout"), (2, "stderr")):
            os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), number)
        runpy.run_path(sys.argv[0], run_name="__main__")
        sys.stdout.flush()
        os._exit(0)  # Tearing the libraries down is slow too.


if __name__ == "__main__":
    _serve(sys.argv[1:])
