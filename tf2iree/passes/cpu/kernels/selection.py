"""Tries the kernels on a module, those that fuse the most first."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.ir import apply_patterns
from tf2iree.passes.cpu.kernels.attention import select_attention
from tf2iree.passes.cpu.kernels.bag import select_bag
from tf2iree.passes.cpu.kernels.channelwise import select_channelwise, select_narrow_groups
from tf2iree.passes.cpu.kernels.contraction import select_contraction
from tf2iree.passes.cpu.kernels.convolution import select_convolution
from tf2iree.passes.cpu.kernels.elementwise import select_elementwise
from tf2iree.passes.cpu.kernels.inverted_bottleneck import select_inverted_bottleneck
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.lookup import select_lookup
from tf2iree.passes.cpu.kernels.narrow import select_narrow
from tf2iree.passes.cpu.kernels.packing import Packer
from tf2iree.passes.cpu.kernels.quantizing import select_dynamic_quantize, select_quantize
from tf2iree.passes.cpu.kernels.recurrence import select_recurrence
from tf2iree.passes.cpu.kernels.rows import select_reduction, select_softmax
from tf2iree.passes.cpu.kernels.tables import look_up_in_panels
from tf2iree.passes.cpu.kernels.wide_depthwise import select_wide_depthwise
from tf2iree.passes.cpu.kernels.winograd import select_winograd
from tf2iree.passes.lower.expand_nn_ops import look_up_in_codes


def select_kernels(module: ir.Module, isa: Isa, *, winograd: bool, packs_at_load: bool) -> None:
    heavy = [
        select_recurrence,
        select_quantize,
        select_dynamic_quantize,
        select_attention,
        select_contraction,
        select_narrow,
        select_narrow_groups,
        select_inverted_bottleneck,
        select_winograd,
        select_convolution,
        select_wide_depthwise,
        select_channelwise,
        select_softmax,
        select_bag,
        select_reduction,
    ]
    if not winograd:
        heavy.remove(select_winograd)
    # Each takes in its element-wise neighbours, so the lighter kernels get what is left.
    options = {"isa": isa, "packer": Packer(isa, packs_at_load)}
    lookups = [look_up_in_panels, look_up_in_codes]
    for patterns in (heavy, lookups, [select_elementwise], [select_lookup]):
        apply_patterns(module, [each.with_options(**options) for each in patterns], once=True)
