"""`iree-compile` with our passes: `tf` IR as input, and Python passes in its pipeline string.

Python passes cannot enter the native tool, so it is stopped where it would run them, and resumed.
"""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from iree.compiler import ir

from tf2iree.backend import driver, late_passes
from tf2iree.backend.record_target import record_target
from tf2iree.backend.targets.cpu import Cpu, cpu_chosen_by
from tf2iree.dialects.tf.functions import has_tf_ops
from tf2iree.errors import CompileError, InvalidValueError
from tf2iree.framework import syntax
from tf2iree.framework.manager import PassManager
from tf2iree.framework.native import NativePass
from tf2iree.mlir import exports
from tf2iree.mlir.context import new_context
from tf2iree.mlir.parsing import parse
from tf2iree.pipelines.default import lowering_steps
from tf2iree.tools.iree_flags import IreeFlags

_PIPELINE = "iree-preprocessing-pass-pipeline"
_LATER_PREPROCESSING = (
    "iree-preprocessing-transform-spec-filename",
    "iree-preprocessing-pdl-spec-filename",
)
_EARLY_PHASES = ("start", "input", "abi")


def compile_module(module: ir.Module, flags: IreeFlags) -> bytes:
    """Compiles a module that may be `tf` IR."""
    if is_tf_ir(module):
        _lower(module, flags)

    def compile_phases(file: Path, more: Mapping[str, str]) -> Path:
        all_flags, output = flags, file.with_name("output")
        for name, value in more.items():
            all_flags = all_flags.plus(name, value)
        output.write_bytes(compile_file(file, all_flags))
        return output

    stops = late_passes.Stops.of(module, [*flags], {})
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as folder:
        file = driver.write_input(module, Path(folder))
        return driver.compile_with_stops(
            file, stops, [*flags], compile_phases, show_log=True
        ).read_bytes()


def compile_file(file: Path, flags: IreeFlags) -> bytes:
    """Compiles a file of IREE's own input."""
    passes = preprocessing_passes(flags)
    rest = flags.without(_PIPELINE)
    if not passes or not _reaches_preprocessing(flags):
        return _run(file, rest)
    if all(isinstance(each, NativePass) for each in passes):
        return _run(file, [*rest, f"--{_PIPELINE}={passes}"])
    # One phase past `abi`, so that the passes see the devices, as they do inside IREE.
    stop = ["--compile-to=preprocessing", "--emit-mlir-bytecode"]
    module = parse(_run(file, [*rest.without(*_LATER_PREPROCESSING), *stop]), new_context())
    passes.run(module)
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as folder:
        return _run(driver.write_input(module, Path(folder)), [*rest, "--compile-from=abi"])


def preprocessing_passes(flags: IreeFlags) -> PassManager:
    """Checks the pipeline string, because IREE would print a complaint and carry on without it."""
    text = flags.get(_PIPELINE)
    roots = [(each.name, each.children is not None) for each in syntax.parse(text)]
    if roots not in ([], [("builtin.module", True)]):
        raise InvalidValueError(f"--{_PIPELINE} takes the form builtin.module(a,b), not '{text}'")
    return PassManager(text)


def is_tf_ir(module: ir.Module) -> bool:
    return has_tf_ops(module) or exports.has_saved_model_semantics(module)


def _lower(module: ir.Module, flags: IreeFlags) -> None:
    cpu = _sole_cpu(flags)
    steps = lowering_steps(cpu if _allows_kernels(flags) else None)
    PassManager([*steps, "flatten-control-flow", "check-iree-input"]).run(module)
    if cpu and flags.get("compile-to") not in _EARLY_PHASES:
        with module.context:
            record_target(module, cpu)


def _sole_cpu(flags: IreeFlags) -> Cpu | None:
    devices = flags.values("iree-hal-target-device")
    backends = flags.values("iree-hal-local-target-device-backends") if devices == ["local"] else []
    chosen = [*flags.values("iree-hal-target-backends"), *(backends or devices)]
    if chosen != ["llvm-cpu"] or not flags.get("iree-llvmcpu-target-cpu"):
        return None
    return cpu_chosen_by([*flags.only("iree-hal-target", "iree-hal-local", "iree-llvmcpu-target")])


def _allows_kernels(flags: IreeFlags) -> bool:
    """Whether the flags leave room for our kernels.

    Kernels would hide the heavy ops from the user's passes, and from a change of precision.
    """
    return not (
        any(map(flags.get, (_PIPELINE, *_LATER_PREPROCESSING)))
        or flags.get("compile-to") in _EARLY_PHASES
        or flags.is_on("iree-input-demote-f32-to-f16")
    )


def _reaches_preprocessing(flags: IreeFlags) -> bool:
    return (
        flags.get("compile-from", "start") in _EARLY_PHASES
        and flags.get("compile-to") not in _EARLY_PHASES
        and flags.get("compile-mode", "std") in ("std", "precompile")
    )


def _run(file: Path, flags: Iterable[str]) -> bytes:
    """Runs `iree-compile`.

    IREE keeps the terminal for its diagnostics. The user's flags come last, and so prevail.
    """
    arguments = [driver.KEEP_FLOAT64, *flags]
    process = subprocess.run(driver.iree_command(str(file), *arguments), stdout=subprocess.PIPE)
    if process.returncode > 0:
        raise CompileError("iree-compile failed")
    if process.returncode < 0:
        error = CompileError(driver.describe_exit(process.returncode))
        error.add_note(driver.keep_reproducer(file, arguments, log=""))
        raise error
    return process.stdout
