"""The pipeline that `tf2iree.compile` runs, and how a user's own is fitted to a target."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from tf2iree.backend.record_target import RecordTarget
from tf2iree.backend.targets import TargetOptions
from tf2iree.backend.targets.base import Gpu, Target
from tf2iree.backend.targets.cuda import Cuda
from tf2iree.backend.targets.vulkan import Vulkan
from tf2iree.framework.base import Pass, Pipeline
from tf2iree.framework.manager import PassManager
from tf2iree.framework.registry import register_pass
from tf2iree.pipelines.standard import CODE_FENCES, SAFEGUARDS

_DEFER = "defer-checks"
_LOWERING = "tf-lower-to-linalg"
_KERNELS = "select-cpu-kernels"
_BUFFERS = "plan-cpu-buffers"
_RESULTS = "store-constant-results"
_FOR_THE_KERNELS = ("widen-half-floats", "find-quantized-layers")


@register_pass
@dataclass(frozen=True)
class TfToIree(TargetOptions, Pipeline):
    """The whole way from `tf` IR to IREE's input for one target. `tf2iree.compile` runs it.

    `widen-half-floats`, `find-quantized-layers`, `select-cpu-kernels`, `plan-cpu-buffers` and
    `store-constant-results` are in it only for a CPU with AVX-512, AVX2 or NEON, and for
    WebAssembly.
    """

    name = "tf-to-iree"

    def expand(self) -> Sequence[str | Pass]:
        lowering = lowering_steps(self.find_target())
        return [*lowering, "move-weights-to-parameters", *_last_steps(self)]


def lowering_steps(target: Target | None) -> list[str | Pass]:
    """From `tf` IR to `linalg`, with generated kernels if the target has an instruction set."""
    ending = ["nn-expand-to-linalg", "share-equal-copies", *SAFEGUARDS]
    if isinstance(target, Gpu):
        start = PassManager("tf-to-nn")
        _fit_to_gpu(start)
        return [*start, "expand-plugin-ops", *(n for n in ending if n not in CODE_FENCES)]
    if target is None or target.kernel_isa is None:
        return ["tf-to-nn", "expand-plugin-ops", *ending]
    kernels = PassManager(_KERNELS)
    _choose_kernels(kernels, target)
    ahead = ["tf-to-nn", *_FOR_THE_KERNELS, "expand-plugin-ops"]
    return [*ahead, *kernels, _BUFFERS, *ending, _RESULTS]


def fit_to_target(manager: PassManager, options: TargetOptions) -> None:
    """Ends the pipeline for this target. Kernels that were chosen for another are chosen anew."""
    target = options.find_target()
    planned = [each.find_target() for each in manager if isinstance(each, RecordTarget)]
    if _KERNELS in manager and (target.name != "cpu" or planned not in ([], [target])):
        _choose_kernels(manager, target)
    if isinstance(target, Gpu):
        _fit_to_gpu(manager)
    elif any(isinstance(each, Gpu) for each in planned):
        _fit_to_cpu(manager)
    if not planned:  # A list written by hand, which has not left these out on purpose.
        if _KERNELS in manager and _BUFFERS not in manager:
            manager.insert_after(_KERNELS, _BUFFERS)
        needed = ("inline-calls", "protect-variables", *SAFEGUARDS)
        manager.append([name for name in needed if name not in manager])
    gpu_passes = PassManager([*Cuda.last_passes, *Vulkan.last_passes])
    _remove(manager, [each.name for each in gpu_passes])  # This target's are put back below.
    for step in PassManager(_last_steps(options)):
        _remove(manager, [step.name])
        manager.append(step)


def _fit_to_gpu(manager: PassManager) -> None:
    if _LOWERING in manager:
        manager.configure(_LOWERING, parallel=True)
    if "protect-variables" in manager and _DEFER not in manager:
        manager.insert_before("protect-variables", _DEFER)


def _fit_to_cpu(manager: PassManager) -> None:
    if _LOWERING in manager:
        manager.configure(_LOWERING, parallel=False)
    _remove(manager, [_DEFER])


def _choose_kernels(manager: PassManager, target: Target) -> None:
    if target.kernel_isa:
        manager.configure(_KERNELS, isa=target.kernel_isa, features=target.kernel_features)
        return
    _remove(manager, [*_FOR_THE_KERNELS, _KERNELS, _BUFFERS, _RESULTS])


def _remove(manager: PassManager, names: Sequence[str]) -> None:
    for name in names:
        if name in manager:
            manager.remove(name)


def _last_steps(options: TargetOptions) -> list[str | Pass]:
    target = options.find_target()
    return [
        *target.last_passes,
        *(CODE_FENCES if isinstance(target, Gpu) else ()),  # For the little that is left to IREE.
        "flatten-control-flow",
        "check-iree-input",
        "record-state-use",
        RecordTarget(**asdict(options)),
    ]
