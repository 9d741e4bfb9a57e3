import errno
import os

import pytest

import tf2iree
from tf2iree.files import write_atomically


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_fault_while_writing_leaves_the_old_file_whole(tmp_path, monkeypatch, fault):
    def fail(_):
        raise fault

    path = tmp_path / "model.vmfb"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((tf2iree.Error, KeyboardInterrupt)):
        write_atomically(path, b"new")
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == {path: b"old"}


def test_a_link_and_its_permissions_stay(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes()) == (True, b"new")
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(tf2iree.Error, match=r"cannot write .*missing/model\.vmfb"):
        write_atomically(tmp_path / "missing" / "model.vmfb", b"")
