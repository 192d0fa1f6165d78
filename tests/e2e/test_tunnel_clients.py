"""PostgreSQL and OpenSSH in tunnels, reached by CONNECT."""

import socket
import subprocess
from contextlib import suppress

import pytest

from tests.support import wire
from tests.support.origin import Origin
from tests.support.postgres import USER, Postgres, program
from tests.support.product import Product
from tests.support.ssh import Ssh
from tests.support.waiting import PATIENCE, eventually

HOST = "db.example.com"


@pytest.fixture(scope="module")
def postgres():
    with Postgres(certificate_for=HOST) as postgres:
        yield postgres


@pytest.fixture(scope="module")
def ssh_listener():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        sock.settimeout(PATIENCE)
        yield sock


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory, postgres, ssh_listener):
    routes = [f":5432:{postgres.address}", f":22:127.0.0.1:{ssh_listener.getsockname()[1]}"]
    with Origin() as origin:
        options = {"policy": f"tunnel: [{HOST}]", "connect_to": [*routes, f"::{origin.address}"]}
        with Product(tmp_path_factory.mktemp("clients"), origin, **options) as product:
            yield product


@pytest.fixture
def start(product, background):
    """Start a client that knows no CONNECT. `command` is given a port that leads to the tunnel."""

    def pour(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def bridge(near, port):
        with near, wire.tunnel(product, f"{HOST}:{port}") as far:
            outward = background(pour, near, far)
            pour(far, near)
            outward.result()

    def start(port, command):
        with socket.create_server(("127.0.0.1", 0)) as door:
            door.settimeout(PATIENCE)
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            clients.append(subprocess.Popen(command(door.getsockname()[1]), text=True, **pipes))
            background(bridge, door.accept()[0], port)
        return clients[-1]

    clients = []
    yield start
    for client in clients:
        with client:
            client.kill()


def psql(settings):
    place = f"host={HOST} hostaddr=127.0.0.1 user={USER} dbname=postgres {settings}"
    return lambda port: [program("psql"), "-XAtq", f"{place} port={port}"]


def say(client, line):
    print(line, file=client.stdin, flush=True)
    return client.stdout.readline().strip()


@pytest.mark.parametrize("mode", ["disable", "verify-full"])
def test_postgresql_takes_a_bulk_copy_and_shows_its_own_certificate(
    start, postgres, tmp_path, unique, mode
):
    (ca := tmp_path / "ca.pem").write_bytes(postgres.authority.certificate_pem)
    rows = "".join(f"{number}\n" for number in range(100_000))
    script = f"CREATE TABLE {unique} (n int);\nCOPY {unique} FROM STDIN;\n{rows}\\.\n"

    client = start(5432, psql(f"sslmode={mode} sslrootcert={ca}"))
    said = client.communicate(f"{script}SELECT n FROM {unique} ORDER BY n;", PATIENCE)

    assert (said[0] == rows, said[1]) == (True, "")
    assert postgres.query(f"SELECT count(*) FROM {unique}") == "100000"


def test_a_kill_leaves_an_open_transaction_uncommitted(start, postgres, admin, unique):
    postgres.query(f"CREATE TABLE {unique} (n int)")
    sessions = f"SELECT count(*) FROM pg_stat_activity WHERE application_name = '{unique}'"
    client = start(5432, psql(f"sslmode=require application_name={unique}"))
    assert say(client, f"BEGIN; INSERT INTO {unique} VALUES (7) RETURNING n;") == "7"
    assert postgres.query(sessions) == "1"

    assert admin.kill().json()["cut"]["count"] == 1

    eventually(lambda: postgres.query(sessions) == "0", "the server to end the session")
    assert "connection to server was lost" in client.communicate("COMMIT;\n", PATIENCE)[1]
    assert postgres.query(f"SELECT count(*) FROM {unique}") == "0"


def test_openssh_signs_in_and_talks_until_a_kill(start, ssh_listener, admin, tmp_path):
    ssh = Ssh(tmp_path)
    client = start(22, lambda port: ssh.client("127.0.0.1", port))
    server = ssh.serve(ssh_listener)
    assert say(client, "hello") == "hello"

    assert admin.kill(host=HOST).json()["cut"]["count"] == 1

    assert (client.wait(PATIENCE), server.wait(PATIENCE)) == (255, 255)
