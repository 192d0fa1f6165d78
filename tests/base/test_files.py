import os

import pytest

from holdshort.base.errors import HoldshortError
from holdshort.base.files import prepare_data_dir, write_atomically


def test_the_data_folder_and_its_files_are_private(tmp_path):
    folder = tmp_path / "a" / "data"
    prepare_data_dir(folder)
    write_atomically(folder / "key", b"k")
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_an_unusable_data_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(HoldshortError, match=r"file/data: Not a directory.*--data-dir"):
        prepare_data_dir(tmp_path / "file" / "data")


def test_a_failed_write_leaves_the_old_content_and_no_draft(tmp_path, monkeypatch):
    def fail(_descriptor):
        raise OSError("disk full")

    write_atomically(tmp_path / "key", b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        write_atomically(tmp_path / "key", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
