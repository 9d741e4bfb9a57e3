"""`inline-calls`: the safeguards see each function as IREE will."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import aliasing, ops
from tf2iree.mlir.global_ops import LOAD, STORE
from tf2iree.passes.simplify.tf_inline import inline_call

_COMPUTE_NOTHING = (
    *aliasing.VIEWS,
    LOAD,
    "arith.constant",
    "flow.tensor.tie_shape",
    "util.optimization_barrier",
)


@register_pass
@dataclass(frozen=True)
class InlineCalls(Pass):
    """Inlines the calls that the lowering left: of `_noinline` functions, and of XLA's stand-ins.

    IREE inlines them whatever their attributes say, and then updates in place what the other side
    still reads. The passes that guard against that look at one function at a time. A call stays
    if its function computes nothing else, as where several exports share a body.
    """

    name = "inline-calls"
    stage = "exports"

    def run(self, module: ir.Module) -> None:
        functions = ops.functions(module)
        inlined: set[str] = set()
        for name, function in functions.items():
            calls = _calls(function)
            if calls and sum(map(_computes, ops.host_ops(function))) > 1:
                for call in calls:
                    inlined |= _inline(call, functions, (name,))
        _erase_unused(module, inlined)


def _calls(root: ir.Operation) -> list[ir.Operation]:
    return [op for op in ops.host_ops(root) if op.name == "func.call"]


def _computes(op: ir.Operation) -> bool:
    gives_tensors = any(map(aliasing.is_tensor, op.results))
    return op.name in (STORE, "func.call") or (gives_tensors and op.name not in _COMPUTE_NOTHING)


def _inline(
    call: ir.Operation, functions: Mapping[str, ir.Operation], callers: tuple[str, ...]
) -> set[str]:
    """Gives the names of the functions whose bodies were copied."""
    name = ops.attribute(call, "callee")
    if name in callers or name not in functions or len(ops.blocks(functions[name])) != 1:
        return set()
    inner = inline_call(call, functions[name])
    return {name}.union(*(_inline(each, functions, (*callers, name)) for each in inner))


def _erase_unused(module: ir.Module, names: set[str]) -> None:
    """They would get kernels of their own."""
    while names:
        called = {ops.attribute(call, "callee") for call in _calls(module.operation)}
        functions, unused = ops.functions(module), names - called
        for name in unused:
            if ops.attribute(functions[name], "sym_visibility") == "private":
                functions[name].erase()
        names = names & called if unused else set()
