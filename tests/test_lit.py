import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LIT = Path(sysconfig.get_path("scripts"), "lit")


@pytest.mark.parametrize("suite", ["lit_tests"])
def test_lit_suite_passes(suite):
    run = subprocess.run([LIT, "-sv", ROOT / suite], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
