"""The command as a real process: its progress line, and Ctrl-C."""

import contextlib
import functools
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import tensorflow as tf

import tf2iree

COMMAND = [sys.executable, "-m", "tf2iree"]


def test_a_terminal_shows_each_step(tmp_path):
    (tmp_path / "empty.mlir").write_text("module {}")
    screen, terminal = pty.openpty()
    command = [*COMMAND, "opt", tmp_path / "empty.mlir", "--pass-pipeline=tf-inline"]
    environment = os.environ | {"TERM": "xterm"}
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):  # noqa: PTH123
        while chunk := file.read(4096):
            shown += chunk
    assert b"tf-inline" in shown
    assert run.stdout.startswith(b"module")


def handles_ctrl_c(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return bool(int(status.partition("SigCgt:")[2].split()[0], 16) >> (signal.SIGINT - 1) & 1)


def test_ctrl_c_ends_a_call_that_never_returns(tmp_path):
    def forever(x):
        return tf.while_loop(lambda x: x > 0, lambda x: [x + 1], [x])

    function = tf.function(forever, [tf.TensorSpec([])], autograph=False)
    tf2iree.compile(function).save(tmp_path / "model.vmfb")
    command = [*COMMAND, "run", tmp_path / "model.vmfb", "--input=1", "--threads=1"]
    # A shell starts a background job with Ctrl-C ignored, and children inherit that.
    allow_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=allow_ctrl_c) as process:
        try:
            deadline, mapped = time.monotonic() + 60, Path(f"/proc/{process.pid}/maps")
            while "model.vmfb" not in mapped.read_text() or handles_ctrl_c(process):
                assert time.monotonic() < deadline and process.poll() is None
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()
