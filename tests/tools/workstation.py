"""An agent's machine: an empty home folder, and a network that leads only to the proxy."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
from pathlib import Path

from tests.support.namespaces import Namespace
from tests.support.product import HOLDSHORT
from tests.support.waiting import eventually
from tests.tools.approver import DELAY

PROXY = ("127.0.0.1", 8080)
# Only a failing test waits this long. A task can have a dozen holds, one after another.
LONGEST_RUN = 90 + 12 * DELAY


class Run:
    """A command that has been started. Its output can be read while it runs."""

    def __init__(self, command, env, logs):
        self._stdout, self._stderr = logs.with_suffix(".out"), logs.with_suffix(".err")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.process = subprocess.Popen(
                command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    @property
    def stdout(self):
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self):
        return self._stderr.read_text(errors="replace")

    @property
    def output(self):
        return self.stdout + self.stderr

    def wait_to_print(self, text):
        eventually(lambda: text in self.output, f"{text!r} in the command's output")

    def succeeds(self):
        assert self.process.wait(LONGEST_RUN) == 0, self.output
        return self

    def fails(self):
        assert self.process.wait(LONGEST_RUN) != 0, self.output
        return self

    def stop(self):
        """End the command and all that it started."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Workstation:
    """Runs commands under `holdshort exec`. `variables` are added to their environment."""

    def __init__(self, product, folder):
        self.product = product
        self.home, self.work, self._logs = folder / "home", folder / "work", folder / "logs"
        self.variables = {}
        self._runs = []
        self._stack = contextlib.ExitStack()

    def __enter__(self):
        for folder in (self.home, self.work, self._logs):
            folder.mkdir(parents=True)
        self._namespace = self._stack.enter_context(Namespace())
        with self._namespace.entered():
            listener = self._stack.enter_context(socket.create_server(PROXY))
        # Closing a socket does not wake a thread that is in accept().
        self._stack.callback(listener.shutdown, socket.SHUT_RDWR)
        _in_background(self._forward, listener)
        return self

    def __exit__(self, *_):
        for run in self._runs:
            run.stop()
        self._stack.close()

    def write(self, name, text):
        """Make a file in the working folder."""
        file = Path(self.work, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def start(self, *command, **variables):
        env = {
            "PATH": os.environ["PATH"],
            "HOME": self.home,
            "LANG": "C.UTF-8",
            "HOLDSHORT_PROXY": "{}:{}".format(*PROXY),
            **self.variables,
            **variables,
        }
        # nsenter goes to the root folder when it enters the mounts.
        inside = (*self._namespace.prefix, "env", f"--chdir={self.work}")
        run = Run(
            [str(word) for word in (*inside, *HOLDSHORT, "exec", "--", *command)],
            {name: str(value) for name, value in env.items()},
            self._logs / str(len(self._runs)),
        )
        self._runs.append(run)
        return run

    def run(self, *command, **variables):
        """Run a command that must succeed."""
        return self.start(*command, **variables).succeeds()

    def _forward(self, listener):
        with contextlib.suppress(OSError):
            while True:
                _in_background(self._join_to_proxy, *listener.accept())

    def _join_to_proxy(self, inside, client_address):
        host, _, port = self.product.proxy_address.rpartition(":")
        with contextlib.suppress(OSError), inside, socket.socket() as proxy:
            # The proxy sees the client's own port, as it would with nothing between them.
            proxy.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            proxy.bind(("127.0.0.2", client_address[1]))
            proxy.connect((host, int(port)))
            answers = _in_background(_copy, proxy, inside)
            _copy(inside, proxy)
            answers.join()


def _copy(source, sink):
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 18):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
