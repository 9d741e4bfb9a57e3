"""IREE's first Python compiler API. Programs written for it run after changing the import."""

from __future__ import annotations

import enum
import importlib.util
import os
from collections.abc import Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.backend.jobs import prepare_job
from tf2iree.backend.targets import TargetOptions
from tf2iree.errors import InvalidValueError
from tf2iree.framework.instruments import Instruments
from tf2iree.framework.manager import PassManager
from tf2iree.mlir import printing
from tf2iree.mlir.context import new_context
from tf2iree.mlir.parsing import parse
from tf2iree.pipelines.default import fit_to_target
from tf2iree.runtime.artifact import Artifact
from tf2iree.tf_bridge.sources import read_model

__all__ = [
    "HAS_TENSORFLOW",
    "TF_IMPORT_PASS_PIPELINE",
    "CompileOptions",
    "Context",
    "Module",
    "OutputFormat",
    "tf_compile_saved_model",
    "tf_load_saved_model",
]

HAS_TENSORFLOW = importlib.util.find_spec("tensorflow") is not None

TF_IMPORT_PASS_PIPELINE = ("tf-simplify", "xla-legalize-tf", "iree-tf-saved-model-adopt-exports")
"""Gives plain `linalg`. The list that IREE had in 2019 runs as well."""

_TARGETS = {"llvm-cpu": "cpu", "vulkan-spirv": "vulkan", "cuda": "cuda"}


class OutputFormat(enum.Enum):
    """The forms in which a module can be compiled."""

    FLATBUFFER_BINARY = "vm-bytecode"
    MLIR_TEXT = "vm-asm"


@dataclass
class CompileOptions:
    output_format: OutputFormat = OutputFormat.FLATBUFFER_BINARY


class Context:
    """Owns MLIR's state."""

    def __init__(self) -> None:
        self._context = new_context()

    def parse_asm(self, text: str) -> Module:
        """Reads a module from MLIR text."""
        return Module(parse(text, self._context))


class Module:
    """A module of MLIR, on which passes can run and which can be compiled."""

    def __init__(self, module: ir.Module) -> None:
        self._module = module

    def to_asm(self) -> str:
        """Gives the module as MLIR text."""
        return printing.text(self._module)

    def run_pass_pipeline(self, pipeline: Sequence[str]) -> None:
        """Runs the passes, in place."""
        PassManager(pipeline).run(self._module)

    def compile_to_sequencer_blob(
        self,
        print_mlir: bool = False,
        target_backends: Sequence[str] = (),
        *,
        options: CompileOptions | None = None,
    ) -> bytes:
        """An artifact for `tf2iree.load`, or its text. The module stays as it is."""
        target = _find_target(target_backends)
        manager = PassManager("tf-sip-signatures", Instruments(print_after=print_mlir))
        fit_to_target(manager, target)
        output_format = (options or CompileOptions()).output_format
        flags = [f"--output-format={output_format.value}"]
        with prepare_job(self._copy(), manager, target, flags) as job:
            output = job.run()
        return Artifact(output) if output_format is OutputFormat.FLATBUFFER_BINARY else output

    def _copy(self) -> ir.Module:
        with self._module.context:
            copy = ir.Module.create(self._module.operation.location)
            for name in self._module.operation.attributes:
                copy.operation.attributes[name] = self._module.operation.attributes[name]
            for op in self._module.body:
                op.clone(ir.InsertionPoint(copy.body))
        return copy


def tf_load_saved_model(
    saved_model_dir: str | os.PathLike[str],
    compiler_context: Context | None = None,
    exported_names: Sequence[str] = (),
    pass_pipeline: Sequence[str] = TF_IMPORT_PASS_PIPELINE,
) -> Module:
    """Reads a SavedModel and runs the passes on it. With no passes, it gives the `tf` IR."""
    return _load(saved_model_dir, compiler_context, exported_names, PassManager(pass_pipeline))


def tf_compile_saved_model(
    saved_model_dir: str | os.PathLike[str],
    compiler_context: Context | None = None,
    exported_names: Sequence[str] = (),
    pass_pipeline: Sequence[str] = TF_IMPORT_PASS_PIPELINE,
    print_mlir: bool = False,
    target_backends: Sequence[str] = (),
) -> bytes:
    """Gives an artifact for `tf2iree.load`. `print_mlir` prints the IR after each pass.

    `target_backends` holds one of `llvm-cpu`, `vulkan-spirv` and `cuda`. Empty, it means the CPU.
    """
    _find_target(target_backends)
    manager = PassManager(pass_pipeline, Instruments(print_after=print_mlir))
    module = _load(saved_model_dir, compiler_context, exported_names, manager)
    return module.compile_to_sequencer_blob(print_mlir, target_backends)


def _load(
    path: str | os.PathLike[str],
    context: Context | None,
    exported_names: Sequence[str],
    manager: PassManager,
) -> Module:
    owner = context or Context()
    module = read_model(path, owner._context, exported_names=exported_names or None)
    manager.run(module)
    return Module(module)


def _find_target(backends: Sequence[str]) -> TargetOptions:
    names = {backends} if isinstance(backends, str) else set(backends or ["llvm-cpu"])
    if len(names) > 1 or not names <= _TARGETS.keys():
        raise InvalidValueError(
            f"target_backends takes one of {', '.join(_TARGETS)}, not {backends!r}"
        )
    return TargetOptions(_TARGETS[names.pop()])
