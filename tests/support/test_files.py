import errno
import os
import signal
import subprocess
import sys

import pytest

import tf2iree
from tf2iree.support.files import write_atomically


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


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))", 1),
    ],
)
def test_a_real_kill_or_a_write_that_runs_out_of_room_leaves_it_whole_too(tmp_path, fault, status):
    (path := tmp_path / "model.vmfb").write_bytes(b"old")
    code = f"""
import os, resource, signal, sys, tf2iree.support.files
{fault}
tf2iree.support.files.write_atomically(sys.argv[1], bytes(1000))
"""
    process = subprocess.run([sys.executable, "-c", code, path], capture_output=True)
    assert (process.returncode, path.read_bytes()) == (status, b"old")
    assert status < 0 or b"FileError: cannot write" in process.stderr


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
