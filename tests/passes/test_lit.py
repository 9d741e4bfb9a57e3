import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tf2iree.framework import reference, registry
from tf2iree.framework.base import Pass

ROOT = Path(__file__).parents[2]
SCRIPTS = sysconfig.get_path("scripts")


def built_ins():
    return [each for each in registry.entries().values() if each.__module__.startswith("tf2iree.")]


@pytest.mark.parametrize("suite", ["lit_tests", "examples/plugin"])
def test_lit_suite_passes(suite):
    command = [Path(SCRIPTS, "lit"), "-sv", "--path", SCRIPTS, ROOT / suite]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    run = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert run.returncode == 0, run.stdout + run.stderr


def test_every_pass_has_a_lit_test_that_runs_it():
    def is_tested(name):
        file = ROOT / "lit_tests" / "passes" / f"{name}.mlir"
        return file.exists() and re.search(rf"RUN:.*{re.escape(name)}", file.read_text())

    passes = [each.name for each in built_ins() if issubclass(each, Pass)]
    assert [name for name in passes if not is_tested(name)] == []


def test_the_reference_page_is_current():
    page = (ROOT / "docs" / "passes.md").read_text(encoding="utf-8")
    assert page == reference.page(built_ins()), "run: tf2iree passes --markdown > docs/passes.md"
