"""Sets up IREE's job for a target, and spares IREE the work that makes no difference."""

from __future__ import annotations

from collections.abc import Sequence

from iree.compiler import ir

from tf2iree.backend.driver import IreeJob
from tf2iree.backend.targets import TargetOptions
from tf2iree.backend.targets.base import NO_EVALUATION, Target
from tf2iree.backend.targets.cpu import Cpu
from tf2iree.backend.targets.libraries import LibraryTarget
from tf2iree.framework.manager import PassManager
from tf2iree.mlir import ops

_GPU_PLUGINS = {
    "cuda": "hal_target_cuda",
    "vulkan": "hal_target_vulkan_spirv",
    "metal": "hal_target_metal_spirv",
    "rocm": "hal_target_rocm",
}
_INPUT_DIALECTS = {"chlo", "stablehlo", "vhlo", "shape", "tm_tensor", "torch", "torch_c", "tosa"}
_INPUT_PLUGINS = ("input_stablehlo", "input_torch", "input_tosa")


def prepare_job(
    module: ir.Module, manager: PassManager, options: TargetOptions, flags: Sequence[str] = ()
) -> IreeJob:
    """Runs the passes, and writes the result out for IREE."""
    manager.run(module)
    return job_for(module, options.find_target(), flags)


def job_for(module: ir.Module, target: Target, flags: Sequence[str] = ()) -> IreeJob:
    """Writes the module out. With `flags`, IREE runs just as it would by hand."""
    own = target.iree_flags(module)
    if flags:
        return IreeJob(module, [*own, *flags], target.late_passes)
    own += [f"--iree-plugin=-{name}" for name in _idle_plugins(module, target)]
    outlines = isinstance(target, Cpu)
    withholds = NO_EVALUATION in own and not isinstance(target, LibraryTarget)
    return IreeJob(module, own, target.late_passes, outlines=outlines, withholds=withholds)


def _idle_plugins(module: ir.Module, target: Target) -> list[str]:
    """Each plug-in loads dialects, whose patterns IREE then collects again for every function."""
    idle = [plugin for name, plugin in _GPU_PLUGINS.items() if name != target.name]
    dialects = {op.name.partition(".")[0] for op in ops.host_ops(module.operation)}
    return idle if dialects & _INPUT_DIALECTS else [*idle, *_INPUT_PLUGINS]
