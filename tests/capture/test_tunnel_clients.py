"""PostgreSQL's and OpenSSH's own clients, with no proxy settings."""

from tests.support.pod import AGENT_UID, DB, output
from tests.support.postgres import USER, Postgres, program
from tests.support.ssh import Ssh
from tests.support.waiting import PATIENCE

HOST = "db.example.com"


def test_psql_reaches_a_listed_database_until_a_kill(pod):
    def run(sql):
        url = f"postgresql://{USER}@{HOST}:6432/postgres?sslmode=require"
        return pod.agent(program("psql"), "-XAtq", url, "-c", sql)

    with Postgres(DB, 6432) as postgres:
        assert run("CREATE TABLE orders AS SELECT 7 AS n") == ""

        pod.admin.kill().raise_for_status()

        assert "failed" in run("DELETE FROM orders")
        assert postgres.query("SELECT n FROM orders") == "7"


def test_ssh_reaches_a_listed_host(pod):
    (folder := pod.folder / "ssh").mkdir()
    ssh = Ssh(folder)
    ssh.lend_key(AGENT_UID)
    pod.name_the_agent()
    listener = pod.listen(DB, 22)

    client = pod.start(*ssh.client(HOST, 22))
    server = ssh.serve(listener)
    client.stdin.write("hello\n")

    assert (output(client), client.returncode) == ("hello\n", 0)
    server.wait(PATIENCE)
