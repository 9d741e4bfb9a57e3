"""The MLIR context that all our IR lives in."""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from iree.compiler import ir
from iree.compiler._mlir_libs._mlir import globals as _globals


def declare_dialect(name: str) -> None:
    """Makes a walk over the ops of a dialect that IREE does not know 15 times faster.

    For each op or type that they wrap, the bindings try to import its dialect's module, and they
    remember only success. So they get an empty one.
    """
    module = f"iree.compiler.dialects.{name}"
    if module not in sys.modules and importlib.util.find_spec(module) is None:
        sys.modules[module] = ModuleType(module)


for _dialect in ("tf", "tf_saved_model", "tf_type"):
    declare_dialect(_dialect)


@contextmanager
def without_op_classes() -> Iterator[None]:
    """Stops the bindings from importing a class for each op, which takes a quarter of a second.

    We use none, but a plug-in may. The setting is the whole process's.
    """
    searched, _globals.dialect_search_modules = list(_globals.dialect_search_modules), []
    try:
        yield
    finally:
        _globals.dialect_search_modules = searched


def new_context() -> ir.Context:
    """A context that accepts the `tf` and `nn` ops, which IREE does not register."""
    context = ir.Context()
    context.allow_unregistered_dialects = True
    context.enable_multithreading(False)  # Python holds the IR, and users fork after compiling.
    return context
