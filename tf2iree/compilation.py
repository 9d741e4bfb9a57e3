"""`tf2iree.compile`: read a model, run a pipeline on it, and hand the result to IREE."""

from __future__ import annotations

import ctypes
import gc
import platform
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any, NamedTuple

from iree.compiler import ir

from tf2iree.backend.cache.lookup import find_entry
from tf2iree.backend.fleet import Fleet
from tf2iree.backend.jobs import job_for
from tf2iree.backend.library.folders import Folder
from tf2iree.backend.library.job import build_library
from tf2iree.backend.targets import TargetOptions
from tf2iree.backend.targets.libraries import LibraryTarget
from tf2iree.calibration import Calibration, calibrated, checked_calls
from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.framework.instruments import also_on_step, announce
from tf2iree.framework.manager import PassManager
from tf2iree.framework.resolution import Steps
from tf2iree.mlir import ops
from tf2iree.passes.simplify.refine_input_shapes import spell_shapes
from tf2iree.pipelines.default import TfToIree, fit_to_target
from tf2iree.pipelines.low_precision import LowPrecision
from tf2iree.runtime.artifact import Artifact
from tf2iree.support.progress import status_line
from tf2iree.tf_bridge.sources import read_source

_WORTH_COLLECTING = 2**24
_TARGET_FLAG = re.compile(r"--?iree-(hal-target-|llvmcpu-target-(cpu|triple))")


def compile(
    model: object,
    target: str = "cpu",
    *,
    exported_names: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    shapes: Mapping[str, Sequence[int | None]] | None = None,
    assignable: bool | Collection[str] = False,
    cpu: str | Sequence[str] | None = None,
    gpu_arch: str | None = None,
    system: str | None = None,
    winograd: bool = True,
    weights: str | None = None,
    precision: str | None = None,
    calibration: Calibration | None = None,
    keep_float32: Sequence[str] = (),
    pipeline: PassManager | Steps | None = None,
    iree_flags: Sequence[str] = (),
    progress: bool = False,
) -> Any:
    """Compiles a model into one IREE module, an `Artifact`.

    For `c` and `wasm` it gives a [library](deploying.md), whose `save` writes a folder.

    Args:
        model: The path of a SavedModel, Keras file, frozen graph, TF1 checkpoint, archive or MLIR
            file; or a live `tf.Module`, Keras model or `tf.function`.
        target: `cpu`, `vulkan`, `cuda`, `c` or `wasm`.
        exported_names: The functions to compile, such as `child.step` or
            `signatures/serving_default`. By default, all.
        tags: The graph to take from a SavedModel that has several.
        inputs: The tensors to feed, such as `decoded:0`. What lies ahead of them is left out.
        outputs: The tensors to return. By default, those of the signature or of inference.
        shapes: Fixes unknown sizes of inputs, by name.
        assignable: The variables to keep changeable although no function writes them, or `True`
            for all. The others are folded as constants.
        cpu: The processor, such as `x86-64-v3` or `cortex-a76`. By default, this machine's.
            With a list of them, `load` picks the best.
        gpu_arch: The GPU's architecture, such as `sm_80` or `rdna3`.
        system: That of a C library: `linux`, `android`, `macos` or `windows`. By default, this
            machine's.
        winograd: Whether 3x3 convolutions with trained filters may use Winograd's method on a CPU.
            It is faster, and rounds more.
        weights: Stores the weights as `float16`, `bfloat16`, `int8` or `int4`. This changes the
            answers; see [Making a model small](small-models.md).
        precision: Also computes in `int8` or `bfloat16`, wherever that is faster.
        calibration: For `precision="int8"`, typical calls, in the form of `verify`'s `inputs`. By
            default, each call finds the ranges of its own activations.
        keep_float32: The layers that `weights` and `precision` leave alone, such as `logits` or
            `block1_*`.
        pipeline: Runs in place of `tf-to-iree`. It is fitted to the target, and is not changed.
        iree_flags: More flags for `iree-compile`.
        progress: Shows each step on standard error: in a terminal on one line, as the command
            does, and else on a line of its own.
    """
    choices = [TargetOptions(target, each, gpu_arch, system) for each in _cpus(target, cpu)]
    managers = [_manager(options, pipeline) for options in choices]
    low_precision = LowPrecision(weights, precision, _strings("keep_float32", keep_float32))
    for manager in managers:
        _pass_on_options(manager, shapes, assignable)
        if not winograd and "select-cpu-kernels" in manager:
            manager.configure("select-cpu-kernels", winograd=False)
        low_precision.add_passes(manager)
    if calibration is not None and precision != "int8":
        raise InvalidValueError("calibration is only for the precision int8")
    calls = None if calibration is None else checked_calls(calibration)
    _check_flags(iree_flags)
    plans = [_Plan(*pair) for pair in zip(managers, choices, strict=True)]
    with ExitStack() as stack:
        if progress:
            show = stack.enter_context(status_line(otherwise=sys.stderr))
            for each in managers:
                each.instruments = also_on_step(each.instruments, show)

        def read() -> ir.Module:
            announce(managers[0].instruments, "read")
            module = read_source(
                model, exported_names=exported_names, tags=tags, inputs=inputs, outputs=outputs
            )
            if calls:
                stack.enter_context(calibrated(module, managers, calls))
            return module

        if len(plans) > 1:
            return _compile_fleet(read(), plans, iree_flags)
        return _compile_one(read, plans[0], iree_flags)


class _Plan(NamedTuple):
    manager: PassManager
    options: TargetOptions


def _compile_one(
    read: Callable[[], ir.Module], plan: _Plan, flags: Sequence[str]
) -> Artifact | Folder:
    """It reads the module itself, so that nothing else keeps the weights while IREE runs."""
    plan.manager.run(module := read())
    target = plan.options.find_target()
    entry = None if flags or isinstance(target, LibraryTarget) else find_entry(module, target)
    if entry and (reused := entry.take()):
        del module
        _release_memory(len(reused))
        return Artifact(reused)
    with job_for(module, target, flags) as job:
        del module
        _release_memory(job.size)
        announce(plan.manager.instruments, "iree-compile")
        if isinstance(target, LibraryTarget):
            return build_library(job, target, show_log=bool(flags))
        artifact = Artifact(job.run(show_log=bool(flags)))
    if entry:
        entry.keep(artifact)
    return artifact


def _compile_fleet(module: ir.Module, plans: Sequence[_Plan], flags: Sequence[str]) -> Artifact:
    fleet = Fleet()
    for manager, options in plans:
        fleet.add(ops.clone_module(module), manager, options.find_target(), flags)
    return Artifact(fleet.artifact())


def _release_memory(size: int) -> None:
    """Gives our weights back to the system, ahead of the next copy of them."""
    if size <= _WORTH_COLLECTING:
        return
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _cpus(target: str, cpu: str | Sequence[str] | None) -> Sequence[str | None]:
    if cpu is None or isinstance(cpu, str):
        return [cpu]
    if not (names := list(dict.fromkeys(_strings("cpu", cpu)))):
        raise InvalidValueError("the list of CPUs is empty; name some, or leave it out")
    if len(names) > 1 and target != "cpu":
        raise InvalidValueError(f"several CPUs need the target 'cpu', not {target!r}")
    return names


def _manager(options: TargetOptions, pipeline: PassManager | Steps | None) -> PassManager:
    if pipeline is None:
        return PassManager(TfToIree(**asdict(options)))
    if isinstance(pipeline, PassManager):
        manager = pipeline.copy()
        manager.timings, manager.rewrites = pipeline.timings, pipeline.rewrites  # For the caller.
    else:
        manager = PassManager(pipeline)
    fit_to_target(manager, options)
    return manager


def _pass_on_options(
    manager: PassManager,
    shapes: Mapping[str, Sequence[int | None]] | None,
    assignable: bool | Collection[str],
) -> None:
    if shapes:
        manager.configure("tf-refine-input-shapes", shapes=spell_shapes(shapes))
    if assignable:
        names = ["*"] if assignable is True else assignable
        manager.configure("tf-export-variables", assignable=_strings("assignable", names))


def _check_flags(flags: Sequence[str]) -> None:
    if refused := [flag for flag in _strings("iree_flags", flags) if _TARGET_FLAG.match(flag)]:
        raise InvalidValueError(
            f"'{refused[0]}' would make the artifact's record of its target wrong; choose the "
            "target and the CPU with the options of compile, or use `tf2iree iree-compile`"
        )


def _strings(argument: str, value: object) -> tuple[str, ...]:
    if isinstance(value, Collection) and not isinstance(value, str):
        strings = tuple(each for each in value if isinstance(each, str))
        if len(strings) == len(value):
            return strings
    raise InvalidTypeError(f"{argument} must be a list of strings, not {value!r}")
