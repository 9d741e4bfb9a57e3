"""The kernels, compiled for ARM and run under qemu, against the plain form on this machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from array_programs import build_module, compile_programs

import tf2iree
from tf2iree.backend.driver import run_iree
from tf2iree.backend.targets.cpu import find_cpu

from .kernel_programs import KERNELS, Program, kernels_for
from .low_precision_programs import PROGRAMS

RUNNER = Path(sys.prefix, "aarch64/iree/_runtime_libs/iree-run-module")


@pytest.mark.parametrize(
    ("makers", "rounding"),
    [(KERNELS, []), (PROGRAMS, ["quantize-activations{fine-steps=false}", "compress-weights"])],
    ids=["float32", "int8"],
)
def test_kernels_agree_on_aarch64(tmp_path, makers, rounding):
    if not (shutil.which("qemu-aarch64") and RUNNER.exists()):
        absent = pytest.fail if os.environ.get("CI") else pytest.skip
        absent("needs qemu-user and IREE's runtime for AArch64; see .ci/run")
    programs = {make.__name__: Program(make, seed=2) for make in makers}
    sources = {name: program.source for name, program in programs.items()}
    module, cpu = build_module(sources), find_cpu("cortex-a76")
    optimize, *rest = kernels_for(cpu.kernel_isa, features=",".join(cpu.kernel_features))
    plain = compile_programs(sources, [optimize, *rounding, *rest[-2:]] if rounding else rest[-2:])
    tf2iree.PassManager([optimize, *rounding, *rest]).run(module)
    assert ("neon.sdot" in str(module)) == bool(rounding)
    (tmp_path / "arm.vmfb").write_bytes(run_iree(module, cpu.iree_flags(module)))
    for name, program in programs.items():
        inputs = next(program.calls())
        expected = plain(name, *inputs)
        for n, x in enumerate(inputs):
            np.save(tmp_path / f"in{n}.npy", x)
        command = [
            *("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", RUNNER),
            *("--device=local-sync", "--module=arm.vmfb", f"--function={name}"),
            *(f"--input=@in{n}.npy" for n in range(len(inputs))),
            *(f"--output=@out{n}.npy" for n in range(len(expected))),
        ]
        subprocess.run(command, cwd=tmp_path, check=True)
        for n, x in enumerate(expected):
            ours = np.load(tmp_path / f"out{n}.npy")
            np.testing.assert_allclose(ours, x, 1e-4, 5e-5, strict=True, err_msg=name)
