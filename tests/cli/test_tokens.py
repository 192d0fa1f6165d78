import json

import pytest

from tests.support.product import cli


def test_a_token_is_printed_alone_and_never_again(tmp_path):
    folder = tmp_path / "new"
    flags = ("--role", "approver", "--group", "finance", "--group", "leads")

    (secret,) = cli("token", "create", "oncall", *flags, HOLDSHORT_DATA_DIR=folder).stdout.split()

    (token,) = json.loads(cli("token", "list", "--json", "--data-dir", folder).stdout)["tokens"]
    assert (token["person"], token["role"]) == ("oncall", "approver")
    assert token["groups"] == ["finance", "leads"]
    table = cli("token", "list", "--data-dir", folder, COLUMNS=20).stdout
    assert token["id"] in table
    assert secret not in table + json.dumps(token)
    assert not any(secret.encode() in file.read_bytes() for file in folder.iterdir())


def test_the_default_folder_follows_xdg(tmp_path):
    cli("token", "create", "oncall", "--role", "admin", XDG_DATA_HOME=tmp_path)

    assert (tmp_path / "holdshort/holdshort.db").exists()


def test_a_folder_that_cannot_be_written_is_one_line_and_no_token(tmp_path):
    (tmp_path / "file").touch()

    done = cli("token", "create", "oncall", "--role", "admin", "--data-dir", tmp_path / "file/data")

    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert "Cannot write to the data folder" in line


@pytest.mark.parametrize(
    "command", ["token list", "token revoke t_1", "audit export", "audit verify"]
)
def test_a_wrong_folder_is_an_error_and_gets_no_store(tmp_path, command):
    done = cli(*command.split(), "--data-dir", tmp_path)

    assert done.returncode == 5
    assert f"no store in {tmp_path}" in done.stderr
    assert list(tmp_path.iterdir()) == []
