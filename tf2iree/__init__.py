"""Compiles TensorFlow SavedModels with IREE.

Each name loads on first use, so that running a model imports neither TensorFlow nor the compiler.
"""

import importlib
from typing import TYPE_CHECKING

from tf2iree.errors import CompileError, Error, MissingPackageError, SkippedExportWarning

if TYPE_CHECKING:
    from tf2iree.compilation import compile as compile
    from tf2iree.framework.base import Pass as Pass
    from tf2iree.framework.base import Pipeline as Pipeline
    from tf2iree.framework.base import RewritePass as RewritePass
    from tf2iree.framework.instruments import Instruments as Instruments
    from tf2iree.framework.manager import PassManager as PassManager
    from tf2iree.framework.registry import register_pass as register_pass
    from tf2iree.mlir.ops import diagnose as diagnose
    from tf2iree.passes.lower.registry import rule as rule
    from tf2iree.runtime.artifact import Artifact as Artifact
    from tf2iree.runtime.model import Model as Model
    from tf2iree.runtime.model import load as load
    from tf2iree.tools.verification import verify as verify

__version__ = "0.1.0"

_HOMES = {
    "Artifact": "runtime.artifact",
    "Instruments": "framework.instruments",
    "Model": "runtime.model",
    "Pass": "framework.base",
    "PassManager": "framework.manager",
    "Pipeline": "framework.base",
    "RewritePass": "framework.base",
    "compile": "compilation",
    "diagnose": "mlir.ops",
    "load": "runtime.model",
    "register_pass": "framework.registry",
    "rule": "passes.lower.registry",
    "verify": "tools.verification",
}

__all__ = ["CompileError", "Error", "SkippedExportWarning"]
__all__ += _HOMES


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # Type checkers would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tf2iree' has no attribute '{name}'")
        try:
            return getattr(importlib.import_module(f"tf2iree.{_HOMES[name]}"), name)
        except ModuleNotFoundError as error:
            raise MissingPackageError.of(f"tf2iree.{name}", error) from error
