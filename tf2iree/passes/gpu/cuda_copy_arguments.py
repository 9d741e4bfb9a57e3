"""`cuda-copy-arguments`: a call's arguments reach the GPU as part of its own work."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer
from tf2iree.arrays.values import from_value
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops, types

_WITHOUT_READS = ("tensor.dim", "util.optimization_barrier")


@register_pass
@dataclass(frozen=True)
class CopyArguments(Pass):
    """Copies each argument of a public function before anything reads its elements.

    The runtime can then leave the arguments in pinned memory of the host, and need not wait for
    their upload.
    """

    name = "cuda-copy-arguments"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        for function in ops.functions(module).values():
            if ops.attribute(function, "sym_visibility") != "private" and ops.blocks(function):
                for argument in ops.body(function).arguments:
                    with function.location:
                        _copy(argument)


def _copy(argument: ir.BlockArgument) -> None:
    uses = [(use.owner, use.operand_number) for use in argument.uses]
    reads = [(op, number) for op, number in uses if op.name not in _WITHOUT_READS]
    if not reads or types.shape_of(argument.type) is None:
        return
    with xp.building(ir.InsertionPoint.at_block_begin(argument.owner)):
        x = from_value(argument)
        flat = x.reshape(x.size)

        def fetch(n: Array, out: Buffer) -> None:
            out[n] = flat[n]

        (fetched,) = xp.procedure("fetch", fetch, xp.empty([x.size], x.dtype), workers=x.size)
        copy = xp.to_value(fetched.reshape(*x.shape), argument.type)
    for op, number in reads:
        op.operands[number] = copy
