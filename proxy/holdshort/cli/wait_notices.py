"""Tells a command that runs under `exec` that it is waiting, on its own standard error.

An agent shows its model only what a command prints, so without this a held call looks like a
hang. `exec` leaves this module running beside the command, as a process of its own. The proxy
tells it the port of each waiting connection, and it finds the process that owns that port.

When the command ends, this tells the proxy, which ends any task that began with one of those holds.
"""

import ctypes
import os
import select
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

import orjson
import psutil

from holdshort.cli.endpoint import Endpoint
from holdshort.cli.exits import Failure

_POLL_SECONDS = 25
_RECONNECT_SECONDS = 2
_TRIES_TO_END = 5
_STDERR = 2
# Python has no wrapper for this system call. Its number is the same on every processor.
_PIDFD_GETFD = 438


def main(command_pid: int, proxy: Endpoint, token: str) -> None:
    command = psutil.Process(command_pid)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    told: set[tuple[int, str]] = set()
    watched = (os.pidfd_open(command_pid), proxy, headers, told)
    threading.Thread(target=_exit_with, args=watched).start()
    for holds in _waiting(proxy, headers):
        for process, hold in _owners(holds, command):
            if (process.pid, hold) not in told:
                told.add((process.pid, hold))
                with suppress(OSError, psutil.Error):
                    _tell(_process_to_tell(process), hold)


def _exit_with(
    pidfd: int, proxy: Endpoint, headers: Mapping[str, str], told: set[tuple[int, str]]
) -> None:
    select.select([pidfd], [], [])
    try:
        if holds := sorted({hold for _, hold in told.copy()}):
            _end_tasks(proxy, headers, holds)
    finally:
        os._exit(0)


def _end_tasks(proxy: Endpoint, headers: Mapping[str, str], holds: list[str]) -> None:
    body = orjson.dumps({"holds": holds})
    for _ in range(_TRIES_TO_END):
        with suppress(Failure):
            if proxy.request("POST", "/v1/tasks/end", headers, body).status < 500:
                return
        time.sleep(_RECONNECT_SECONDS)


def _waiting(proxy: Endpoint, headers: Mapping[str, str]) -> Iterator[dict[int, str]]:
    """The holds that this agent's clients have begun to wait on, by the client's port."""
    after = 0
    while True:
        try:
            reply = proxy.request("GET", f"/v1/waiting?after={after}&wait={_POLL_SECONDS}", headers)
        except Failure:
            reply = None
        if reply is None or reply.status >= 500:
            time.sleep(_RECONNECT_SECONDS)
        elif reply.status != 200:
            return
        elif clients := orjson.loads(reply.body)["waiting"]:
            after = max(each["cursor"] for each in clients)
            yield {each["port"]: each["hold"] for each in clients}


def _owners(
    holds: Mapping[int, str], command: psutil.Process
) -> Iterator[tuple[psutil.Process, str]]:
    """Only the command and what it started: another `exec` of this agent tells its own."""
    ours = {process.pid: process for process in (command, *command.children(recursive=True))}
    for connection in psutil.net_connections("tcp"):
        if connection.pid in ours and connection.laddr and connection.laddr.port in holds:
            yield ours[connection.pid], holds[connection.laddr.port]


def _process_to_tell(process: psutil.Process) -> psutil.Process:
    """Terraform and OpenTofu discard what their providers print."""
    parent = process.parent()
    return parent if parent and process.name().startswith("terraform-provi") else process


def _tell(process: psutil.Process, hold: str) -> None:
    line = f"holdshort: waiting for a person to approve hold {hold}. Leave this command running.\n"
    with os.fdopen(_stderr_of(process.pid), "wb", buffering=0) as stderr:
        if select.select([], [stderr], [], 1)[1]:
            stderr.write(line.encode())


def _stderr_of(pid: int) -> int:
    """A copy of the descriptor, or where the kernel allows none, the same file opened again."""
    with os.fdopen(os.pidfd_open(pid), "rb", buffering=0) as pidfd:
        copy: int = ctypes.CDLL(None).syscall(_PIDFD_GETFD, pidfd.fileno(), _STDERR, 0)
    if copy >= 0:
        return copy
    # Unless its stderr is in append mode, the process would overwrite the added line.
    files = psutil.Process(pid).open_files()
    if any(each.fd == _STDERR and not each.flags & os.O_APPEND for each in files):
        raise PermissionError
    return os.open(f"/proc/{pid}/fd/2", os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK | os.O_NOCTTY)


if __name__ == "__main__":
    main(int(sys.argv[1]), Endpoint(sys.argv[2]), os.environ.get("HOLDSHORT_AGENT_TOKEN", ""))
