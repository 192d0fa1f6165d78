"""A real PostgreSQL that a test starts for itself."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from holdshort.net.ca import Authority
from tests.support import requirements
from tests.support.waiting import PATIENCE, eventually

USER = "holdshort"


def program(name):
    """Debian keeps the server's programs off PATH, in a folder for each version."""
    found = sorted(
        Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda at: float(at.parts[-3])
    )
    return str(found[-1]) if found else name


class Postgres:
    """Use as a context manager. It asks for no password, offers TLS, and keeps nothing."""

    def __init__(self, host="127.0.0.1", port=0, *, certificate_for="localhost"):
        self.host, self.port = host, port or _free_port(host)
        self.address = f"{host}:{self.port}"
        self.url = f"postgresql://{USER}@{self.address}/postgres"
        self.authority = Authority.generate("Test database CA")
        self._name = certificate_for

    def __enter__(self):
        requirements.enforce([program(name) for name in ("initdb", "postgres", "psql")])
        with ExitStack() as stack:
            self._start(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def query(self, sql):
        """The rows, one a line, over a connection of its own."""
        done = self._psql(sql)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def _psql(self, sql):
        command = [program("psql"), "-XAtq", self.url, "-c", sql]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    def _start(self, folder, stack):
        data, pem, log = folder / "data", folder / "tls.pem", folder / "log"
        pem.write_bytes(self.authority.issue_pem(self._name))
        pem.chmod(0o600)
        options = {"cwd": folder, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
        options["stdout"] = stack.enter_context(log.open("wb"))
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            options |= {"user": "nobody", "group": "nogroup", "extra_groups": []}
            for path in (folder, pem):
                shutil.chown(path, "nobody", "nogroup")
        flags = f"--username={USER} --auth=trust --encoding=UTF8 --no-locale --no-sync".split()
        made = subprocess.run([program("initdb"), *flags, data], **options)
        assert made.returncode == 0, log.read_text()
        (data / "pg_hba.conf").write_text("host all all samenet trust\n")

        flags = [f"--listen_addresses={self.host}", f"--port={self.port}", "--fsync=off"]
        flags += ["--ssl=on", f"--ssl_cert_file={pem}", f"--ssl_key_file={pem}"]
        flags += ["--unix_socket_directories="]
        server = subprocess.Popen([program("postgres"), "-D", data, *flags], **options)
        stack.callback(server.wait, PATIENCE)
        stack.callback(server.send_signal, signal.SIGQUIT)

        def is_ready():
            assert server.poll() is None, log.read_text()
            return "ready to accept connections" in log.read_text()

        eventually(is_ready, "PostgreSQL to start")


def _free_port(host):
    with socket.create_server((host, 0)) as sock:
        return sock.getsockname()[1]
