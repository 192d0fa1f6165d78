"""The commands that read the store, on a folder that they cannot write."""

import os
import shutil
import subprocess
from functools import partial

import pytest

from holdshort.audit import chain
from holdshort.store import sqlite
from holdshort.store.interface import StoreError
from holdshort.store.read_only import ReadOnlyStore
from holdshort.store.sqlite import FILE_NAME, SqliteStore
from tests.support.forking import Forked
from tests.support.origin import Origin
from tests.support.product import Product, environment
from tests.support.requirements import requires
from tests.support.waiting import PATIENCE

pytestmark = [pytest.mark.sqlite_only("It is about SQLite's files")]
NOW = {"Holdshort-Wait": "0"}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """One hold, in a data folder as a crash left it, and as a stop did."""
    folder = tmp_path_factory.mktemp("read-only")
    with Origin() as origin, Product(folder, origin) as product:
        with product.client() as agent:
            hold = agent.post("https://shop.example.com/1", headers=NOW).headers["Holdshort-Hold"]
        product.crash()
        for name in ("crashed", "crashed, with no -shm"):
            shutil.copytree(product.data_dir, folder / name)
        (folder / name / f"{FILE_NAME}-shm").unlink()
        product.start()
        product.stop()
    shutil.copytree(product.data_dir, folder / "stopped")
    assert (folder / name / f"{FILE_NAME}-wal").stat().st_size
    assert not (folder / "stopped" / f"{FILE_NAME}-wal").exists()
    return folder, hold


def mount_read_only(folder):
    os.unshare(os.CLONE_NEWNS)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "--bind", "-o", "ro", folder, folder], check=True)


def forbid_writes(folder):
    for path in (folder, *folder.iterdir()):
        path.chmod(0o500)
    if os.geteuid() == 0:
        os.unshare(os.CLONE_NEWUSER)  # where root is held to a file's mode


@pytest.fixture
def run(tmp_path):
    def run(protect, folder, *arguments):
        output = tmp_path / "-".join(arguments)
        arguments = [*arguments, "--data-dir", folder]
        process = Forked(arguments, environment(), output, output, partial(protect, folder))
        return process.wait(PATIENCE * 2), output.read_text()

    return run


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("state", ["stopped", "crashed", "crashed, with no -shm"])
@pytest.mark.parametrize(
    "protect", [forbid_writes, pytest.param(mount_read_only, marks=requires("mount", root=True))]
)
def test_the_log_is_verified_exported_and_reported(stored, run, tmp_path, state, protect):
    folder, hold = shutil.copytree(stored[0] / state, tmp_path / "a #copy?"), stored[1]
    before = files(folder)

    commands = ["audit verify", "audit export", "audit replay", "report"]
    results = [run(protect, folder, *each.split()) for each in commands]

    assert [code for code, _ in results] == [0, 0, 0, 0], results
    assert hold in results[1][1]
    assert "1 hold" in results[2][1]
    assert files(folder) == before


def test_a_command_that_writes_says_why_it_cannot(stored, run, tmp_path):
    folder = shutil.copytree(stored[0] / "stopped", tmp_path / "copy")

    code, said = run(forbid_writes, folder, "store", "restored")

    assert (code, "read-only" in said) == (1, True)


async def note(folder):
    store = SqliteStore.open(folder)
    await store.write(lambda tx: chain.append(tx, "test.noted", "tests"))
    return store


async def test_a_store_of_the_first_schema_is_read_and_left_as_it_is(tmp_path, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(sqlite, "MIGRATIONS", sqlite.MIGRATIONS[:1])
        await (await note(tmp_path)).close()
    before = files(tmp_path)

    store = ReadOnlyStore.open(tmp_path)

    assert (await store.read(chain.head))[0] == 1
    assert await store.read(lambda tx: tx.rows("SELECT * FROM retention_marks")) == []
    await store.close()
    assert files(tmp_path) == before


@requires("mount", root=True)
def test_a_running_proxys_folder_is_read_through_a_read_only_mount(launch, run):
    product = launch()
    with product.client() as agent:
        hold = agent.post("https://shop.example.com/1", headers=NOW).headers["Holdshort-Hold"]

    code, events = run(mount_read_only, product.data_dir, "audit", "export")

    assert (code, hold in events) == (0, True)


async def test_a_writer_that_starts_meanwhile_is_noticed(tmp_path):
    await (await note(tmp_path)).close()
    os.utime(tmp_path / FILE_NAME, (0, 0))
    store = ReadOnlyStore.open(tmp_path)

    await (await note(tmp_path)).close()

    with pytest.raises(StoreError, match="changed while it was read"):
        await store.read(chain.head)
    await store.close()
