"""The MLIR context that all our IR lives in."""

import sys
from types import ModuleType

from iree.compiler import ir

# For each op or type that they wrap, the bindings try to import its dialect's module, and they
# remember only success. An empty module makes a walk over these dialects' ops 15 times faster.
for _dialect in ("tf", "tf_saved_model", "tf_type", "nn"):
    _name = f"iree.compiler.dialects.{_dialect}"
    sys.modules.setdefault(_name, ModuleType(_name))


def new_context() -> ir.Context:
    """A context that accepts the `tf` and `nn` ops, which IREE does not register."""
    context = ir.Context()
    context.allow_unregistered_dialects = True
    context.enable_multithreading(False)  # Python holds the IR, and users fork after compiling.
    return context
