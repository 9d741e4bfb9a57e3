"""Programs that some tests need, and that `.ci/run` installs."""

import os
import shutil
import subprocess

import pytest


def require(*programs):
    """Skips the test if one is missing, but fails it in CI."""
    if missing := [each for each in programs if not shutil.which(each)]:
        absent = pytest.fail if os.environ.get("CI") else pytest.skip
        absent(f"needs {', '.join(missing)}; see .ci/run")


def output_of(*command, cwd):
    require(*(each for each in command[:1] if "/" not in str(each)))
    run = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=300
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout
