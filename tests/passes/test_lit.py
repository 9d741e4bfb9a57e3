import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tf2iree.framework import reference, registry
from tf2iree.framework.base import Pass
from tf2iree.ir import Pattern
from tf2iree.passes.cpu.kernels import selection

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


def test_every_pass_has_a_lit_test_that_runs_it_alone():
    def is_tested(entry):
        folder = entry.__module__.split(".")[1:-1]
        file = ROOT.joinpath("lit_tests", *folder, f"{entry.name}.mlir")
        alone = rf"--pass-pipeline='?(builtin\.module\()?{re.escape(entry.name)}(\{{.*\}})?\)?'? "
        return file.exists() and re.search(alone, file.read_text())

    passes = [each for each in built_ins() if issubclass(each, Pass)]
    assert [each.name for each in passes if not is_tested(each)] == []


def test_every_kernel_has_a_lit_test():
    tests = "".join(path.read_text() for path in ROOT.glob("lit_tests/passes/cpu/*/*.mlir"))
    patterns = [name for name, each in vars(selection).items() if isinstance(each, Pattern)]
    assert len(patterns) > 10
    assert [name for name in patterns if not re.search(f"WHY(-DAG)?: {name} declined", tests)] == []


def test_the_reference_page_is_current():
    page = (ROOT / "docs" / "passes.md").read_text(encoding="utf-8")
    assert page == reference.page(built_ins()), "run: tf2iree passes --markdown > docs/passes.md"
