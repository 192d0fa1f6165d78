import errno
import os
from contextlib import closing

from holdshort.core.kills.kill_journal import FILE_NAME, KillJournal
from holdshort.core.kills.kills import Kill, KillScope, KillSource, Level
from holdshort.core.kills.switch import KillSwitch
from tests.support import stores

PLAIN = Kill("k_1", KillScope(), KillSource.SIGNAL, "SIGUSR1", None, 1.5)
FULL = Kill(
    "k_2", KillScope(Level.ALL, "a", "*.b.test", "c"), KillSource.API, "é", "\0\r\n", 2, True, "n"
)


async def keep(folder, *kills):
    with closing(KillJournal(folder)) as journal:
        for kill in kills:
            assert await journal.keep(kill)


def found(folder):
    with closing(KillJournal(folder)) as journal:
        return journal.found


async def test_a_write_cut_short_at_any_byte_spares_the_kills_before_and_after(tmp_path):
    await keep(tmp_path, PLAIN, FULL)
    file = tmp_path / FILE_NAME
    whole = file.read_bytes().rstrip(b"\0")
    assert found(tmp_path) == [PLAIN, FULL]
    assert found(tmp_path)[1].scope.level is Level.ALL

    for end in range(whole.index(b"k_2"), len(whole) - 1, 9):
        file.write_bytes(whole[:end])
        await keep(tmp_path, FULL)

        assert found(tmp_path) == [PLAIN, FULL]


async def test_it_grows_past_its_reserve_and_is_empty_once_cleared(tmp_path):
    long = Kill("k_3", KillScope(), KillSource.API, "sre", "x" * 200_000, 3)
    await keep(tmp_path, long, long, PLAIN)

    with closing(KillJournal(tmp_path)) as journal:
        assert journal.found == [long, long, PLAIN]
        journal.clear()

    assert found(tmp_path) == []


async def test_with_neither_store_nor_disk_a_kill_acts_and_is_not_called_durable(desk, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    with closing(KillJournal(desk.folder)) as journal:
        switch = KillSwitch(desk.store, desk.node.backlog, (), journal=journal)
        monkeypatch.setattr(os, "fsync", fail)
        with stores.locked(desk.folder):
            report = await switch.kill(KillScope(), "operator")
        await desk.node.backlog.flush()

    assert (report.recorded, report.durable, switch.in_force) == (False, False, (report.kill,))
