"""A real OpenSSH server behind a listener that the test owns. It needs root."""

import shutil
import subprocess
from pathlib import Path

from tests.support import requirements

SSHD = "/usr/sbin/sshd"


class Ssh:
    """One key signs in, and whatever it asks for, it gets `cat`."""

    def __init__(self, folder):
        requirements.enforce(("ssh", "ssh-keygen", SSHD), root=True)
        Path("/run/sshd").mkdir(0o755, exist_ok=True)  # sshd insists on it
        self._folder = folder
        for name in ("host", "client"):
            command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name]
            subprocess.run(command, check=True)
        (folder / "known").write_text(f"server {(folder / 'host.pub').read_text()}")

    def lend_key(self, uid):
        for path in (self._folder, self._folder / "client", self._folder / "known"):
            shutil.chown(path, uid)

    def client(self, host, port):
        """The command. It accepts this server's own host key, and no other."""
        settings = _flags(
            BatchMode="yes",
            HostKeyAlias="server",
            IdentityAgent="none",
            StrictHostKeyChecking="yes",
            UserKnownHostsFile=self._folder / "known",
        )
        key = str(self._folder / "client")
        return ["ssh", "-TF", "none", *settings, "-i", key, "-p", str(port), f"root@{host}"]

    def serve(self, listener):
        """Accept one connection. The process that is returned ends with it."""
        settings = _flags(
            AuthenticationMethods="publickey",
            AuthorizedKeysFile=self._folder / "client.pub",
            DisableForwarding="yes",
            ForceCommand="cat",
            StrictModes="no",
            UsePAM="yes",  # without it, a root that has no password counts as locked
        )
        command = [SSHD, "-iq", "-f", "/dev/null", "-h", self._folder / "host", *settings]
        with listener.accept()[0] as sock:
            return subprocess.Popen(command, stdin=sock, stdout=sock)


def _flags(**settings):
    return [f"-o{name}={value}" for name, value in settings.items()]
