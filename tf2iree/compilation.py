"""`tf2iree.compile`: read a model, run a pipeline on it, and hand the result to IREE."""

from __future__ import annotations

import ctypes
import gc
import platform
import re
from collections.abc import Collection, Mapping, Sequence

from iree.compiler import ir

from tf2iree.backend.driver import IreeJob
from tf2iree.backend.targets import TargetOptions
from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.framework.instruments import announce
from tf2iree.framework.manager import PassManager
from tf2iree.framework.resolution import Steps
from tf2iree.passes.simplify.refine_input_shapes import spell_shapes
from tf2iree.pipelines.default import TfToIree, fit_to_target
from tf2iree.runtime.artifact import Artifact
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
    cpu: str | None = None,
    gpu_arch: str | None = None,
    winograd: bool = True,
    pipeline: PassManager | Steps | None = None,
    iree_flags: Sequence[str] = (),
) -> Artifact:
    """Compiles a model into one IREE module.

    Args:
        model: The path of a SavedModel, Keras file, frozen graph, TF1 checkpoint, archive or MLIR
            file; or a live `tf.Module`, Keras model or `tf.function`.
        target: `cpu`, `vulkan` or `cuda`.
        exported_names: The functions to compile, such as `child.step` or
            `signatures/serving_default`. By default, all.
        tags: The graph to take from a SavedModel that has several.
        inputs: The tensors to feed, such as `decoded:0`. What lies ahead of them is left out.
        outputs: The tensors to return. By default, those of the signature or of inference.
        shapes: Fixes unknown sizes of inputs, by name.
        assignable: The variables to keep changeable although no function writes them, or `True`
            for all. The others are folded as constants.
        cpu: The processor, such as `x86-64-v3` or `cortex-a76`. By default, this machine's.
        gpu_arch: The GPU's architecture, such as `sm_80` or `rdna3`.
        winograd: Whether 3x3 convolutions with trained filters may use Winograd's method on a CPU.
            It is faster, and rounds more.
        pipeline: Runs in place of `tf-to-iree`. It is fitted to the target, and is not changed.
        iree_flags: More flags for `iree-compile`.
    """
    options = TargetOptions(target, cpu, gpu_arch)
    manager = _plan(options, pipeline)
    _pass_on_options(manager, shapes, assignable)
    if not winograd and "select-cpu-kernels" in manager:
        manager.configure("select-cpu-kernels", winograd=False)
    _check_flags(iree_flags)
    announce(manager.instruments, "read")
    module = read_source(
        model, exported_names=exported_names, tags=tags, inputs=inputs, outputs=outputs
    )
    with prepare_job(module, manager, options, iree_flags) as job:
        del module
        if job.size > _WORTH_COLLECTING:
            _release_memory()
        announce(manager.instruments, "iree-compile")
        return Artifact(job.run(show_log=bool(iree_flags)))


def prepare_job(
    module: ir.Module, manager: PassManager, options: TargetOptions, flags: Sequence[str] = ()
) -> IreeJob:
    """Runs the passes, and writes the result out for IREE."""
    manager.run(module)
    target = options.find_target()
    return IreeJob(module, [*target.iree_flags(module), *flags], target.late_passes)


def _release_memory() -> None:
    """Gives our weights back to the system, before IREE makes its own copies."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _plan(options: TargetOptions, pipeline: PassManager | Steps | None) -> PassManager:
    if pipeline is None:
        return PassManager(TfToIree(options.target, options.cpu, options.gpu_arch))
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
