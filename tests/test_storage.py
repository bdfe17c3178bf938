import errno
import os

import pytest

from ssde_live import storage
from ssde_live.errors import StorageError


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "a.json"
    storage.write_atomically(path, b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(StorageError, match="No space left"):
        storage.write_atomically(path, b"new")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def test_every_replaced_version_is_kept(tmp_path):
    path = tmp_path / "a.json"
    for version in (b"1", b"2", b"3"):
        storage.keep_copy(path)
        storage.write_atomically(path, version)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {
        "a.json.1.bak": "1",
        "a.json.2.bak": "2",
        "a.json": "3",
    }
