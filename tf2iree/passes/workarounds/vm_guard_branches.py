"""`vm-guard-branches`: keeps IREE's register allocator from mixing up the values of a branch."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops

_BRANCHES = ("vm.br", "vm.cond_br", "vm.br_table")


@register_pass
@dataclass(frozen=True)
class GuardBranches(Pass):
    """Works round two faults of the allocator, each of which gives a block a wrong argument.

    - An argument shares the register of a value that the block's first op still reads. So the
      block gets a first op that reads nothing.
    - A branch overwrites half of a 64-bit value before moving it. So 32-bit values that travel
      with 64-bit ones are widened for the jump.

    The pass runs after IREE's `vm` phase, on modules with loops or branches.
    """

    name = "vm-guard-branches"

    def run(self, module: ir.Module) -> None:
        branches = ops.walk(module.operation, *_BRANCHES)
        targets = dict.fromkeys(block for op in branches for block in op.successors)
        for block in targets:
            _guard(block)
        for branch in branches:
            _widen_operands(branch)


def _guard(block: ir.Block) -> None:
    if not block.arguments:
        return
    widths = {each: _width(each.type) for each in block.arguments}
    with ir.InsertionPoint.at_block_begin(block), ops.terminator(block).location:
        ops.create("vm.const.i32.zero", [], [_integer(32)])
        if 64 in widths.values():
            for argument in block.arguments:
                if widths[argument] == 32:
                    _widen_argument(argument)


def _widen_argument(argument: ir.BlockArgument) -> None:
    uses, narrow_type = list(argument.uses), argument.type
    argument.set_type(_integer(64))
    narrow = ops.create("vm.trunc.i64.i32", [argument], [_integer(32)]).result
    if narrow_type != narrow.type:
        narrow = ops.create("vm.bitcast.i32.f32", [narrow], [narrow_type]).result
    for use in uses:
        use.owner.operands[use.operand_number] = narrow


def _widen_operands(branch: ir.Operation) -> None:
    """Widens the operands of one branch.

    A branch's last operands are the arguments of its successors, in order.
    """
    arguments = [each for block in branch.successors for each in block.arguments]
    for at, argument in enumerate(arguments, len(branch.operands) - len(arguments)):
        if (value := branch.operands[at]).type == argument.type:
            continue
        with ir.InsertionPoint(branch), branch.location:
            if value.type != _integer(32):
                value = ops.create("vm.bitcast.f32.i32", [value], [_integer(32)]).result
            branch.operands[at] = ops.create("vm.ext.i32.i64.u", [value], [argument.type]).result


def _width(type_: ir.Type) -> int | None:
    return type_.width if isinstance(type_, ir.IntegerType | ir.FloatType) else None


def _integer(width: int) -> ir.Type:
    return ir.IntegerType.get_signless(width)
