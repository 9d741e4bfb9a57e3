"""The MLIR context that all our IR lives in."""

from iree.compiler import ir


def new_context() -> ir.Context:
    """A context that accepts the `tf` and `nn` ops, which IREE does not register."""
    context = ir.Context()
    context.allow_unregistered_dialects = True
    context.enable_multithreading(False)  # Python holds the IR, and users fork after compiling.
    return context
