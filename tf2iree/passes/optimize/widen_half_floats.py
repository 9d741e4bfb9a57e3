"""`widen-half-floats`: a mixed-precision model computes in `float32`, and rounds as it did."""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import dtypes
from tf2iree.arrays.loop_nests import Access, generate
from tf2iree.dialects.nn.codes import Codes
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import apply_patterns, constant_value
from tf2iree.ir.analysis.nests import Nest
from tf2iree.mlir import ops, types
from tf2iree.passes.optimize.quantization.half_scalars import HalfScalars
from tf2iree.passes.optimize.quantization.layers import LAYER_OPS, emit_weights

_LEAST_STORED_SMALL = 4096
_MOVING = {
    *("tensor.empty", "tensor.cast", "tensor.collapse_shape", "tensor.expand_shape", "tensor.dim"),
    *("tensor.extract_slice", "tensor.insert_slice", "tensor.reshape", "tensor.pad"),
    *("scf.for", "scf.while", "scf.if", "scf.yield", "scf.condition"),
    *("linalg.generic", "linalg.fill", "tensor.extract"),
}
"""These hand elements on, or compute in a body that is rewritten."""
_COMPUTING = {*LAYER_OPS, "nn.pool", "nn.softmax"}


@register_pass
class WidenHalfFloats(Pass):
    """Keeps tensors of `float16` and `bfloat16` in `float32`, so that the CPU's kernels apply.

        y: f16 = conv(x, w)    becomes    y: f32 = round_to_f16(conv(x, dequantize(w)))

    Each value is still rounded where it was, so the answers stay. Weights stay 16 bits wide. A
    function without a product of such floats is left alone.
    """

    name = "widen-half-floats"
    stage = "optimize"

    def run(self, module: ir.Module) -> None:
        functions = [op for op in ops.functions(module).values() if _has_half_layer(op)]
        for function in functions:
            _Widening(function).run()
        if functions:
            apply_patterns(module, [])  # Erases what is dead.


def _has_half_layer(function: ir.Operation) -> bool:
    return any(op.name in LAYER_OPS and _is_half(op.operands[1]) for op in ops.host_ops(function))


def _is_half(value: ir.Value) -> bool:
    is_tensor = isinstance(value.type, ir.RankedTensorType)
    return is_tensor and isinstance(value.type.element_type, ir.F16Type | ir.BF16Type)


def _is_identity(nest: Nest) -> bool:
    """Whether a nest gives its input as it is, as a cast between the two widths now does."""
    if len(nest.maps) != 2 or len(nest.inputs) != 1 or nest.inputs[0].type != nest.outputs[0].type:
        return False
    is_in_order = nest.loops_of(0) == nest.loops_of(1) and nest.visits_once(0)
    return is_in_order and list(ops.terminator(nest.body).operands) == [nest.body.arguments[0]]


class _Widening:
    def __init__(self, function: ir.Operation) -> None:
        self._function, self._scalars = function, HalfScalars()
        self._dtypes: dict[ir.Value, types.DType] = {}
        """What each widened tensor was."""
        self._originals: dict[ir.Value, ir.Value] = {}
        """For the tensors that are copies of 16-bit ones."""

    def run(self) -> None:
        body, host_ops = ops.body(self._function), ops.host_ops(self._function)
        for argument in filter(_is_half, body.arguments):
            self._copy_wide(argument, ir.InsertionPoint.at_block_begin(body))
        for op in host_ops:
            with op.location:
                self._visit(op)
        self._scalars.simplify(self._function)
        for op in host_ops:
            if op.name == "linalg.generic" and _is_identity(Nest.of(op)):
                op.result.replace_all_uses_with(op.operands[0])

    def _visit(self, op: ir.Operation) -> None:
        sums_in_float32 = ops.attribute(op, "accumulator", dtypes.FLOAT32) == dtypes.FLOAT32
        if op.name in _MOVING:
            self._retype(op)
        elif op.name in _COMPUTING and sums_in_float32 and _is_half(op.result):
            self._retype(op)
            self._round(op.result)
        elif op.name == "arith.constant" and _is_half(op.result):
            self._widen_constant(op)
        else:
            for position, operand in enumerate(op.operands):
                if operand in self._dtypes:
                    op.operands[position] = self._narrowed(operand, op)
            for result in filter(_is_half, op.results):
                self._copy_wide(result, ir.InsertionPoint.after(op))

    def _retype(self, op: ir.Operation) -> None:
        is_control_flow = op.name.startswith("scf.")
        arguments = [each for block in ops.blocks(op) for each in block.arguments]
        for value in filter(_is_half, (*op.results, *(arguments if is_control_flow else ()))):
            self._dtypes[value] = types.dtype_of(value.type) or dtypes.FLOAT32
            value.set_type(ir.RankedTensorType.get(value.type.shape, ir.F32Type.get()))
        if not is_control_flow:
            self._scalars.follow_tensors(op)

    def _round(self, result: ir.Value) -> None:
        dtype, users = self._dtypes[result], list(result.uses)
        places = [(use.owner, use.operand_number) for use in users]
        with xp.building(ir.InsertionPoint.after(result.owner)):
            rounded = _mapped(result, dtype, dtypes.FLOAT32, like=result.owner.operands[-1])
        for user, position in places:
            user.operands[position] = rounded
        self._dtypes[rounded] = dtype

    def _widen_constant(self, op: ir.Operation) -> None:
        known = constant_value(op.result)
        assert known is not None
        if known.size >= _LEAST_STORED_SMALL and any(known.strides):
            wide = emit_weights(Codes.unscaled(known), known.shape, op)
        else:
            with xp.building(ir.InsertionPoint(op)):
                wide = xp.to_value(xp.constant(known).astype(np.float32))
        op.result.replace_all_uses_with(wide)
        self._dtypes[wide], self._originals[wide] = known.dtype, op.result

    def _copy_wide(self, value: ir.Value, point: ir.InsertionPoint) -> None:
        places = [(use.owner, use.operand_number) for use in value.uses]
        with xp.building(point):
            wide = _mapped(value, dtypes.FLOAT32)
        for user, position in places:
            user.operands[position] = wide
        self._dtypes[wide], self._originals[wide] = (
            types.dtype_of(value.type) or dtypes.FLOAT32,
            value,
        )

    def _narrowed(self, value: ir.Value, user: ir.Operation) -> ir.Value:
        if value in self._originals:
            return self._originals[value]
        with xp.building(ir.InsertionPoint(user)):
            return _mapped(value, self._dtypes[value])


def _mapped(value: ir.Value, *steps: types.DType, like: ir.Value | None = None) -> ir.Value:
    """Casts each element to these dtypes in turn.

    Unknown sizes are read from `like`, since one more user would keep the value from being fused.
    """

    def cast(element: xp.Array) -> xp.Array:
        for dtype in steps:
            element = element.astype(dtype)
        return element

    own = xp.from_value(value if like is None else like)
    x = xp.Array(own.dtype, own.shape, value=value)
    return xp.to_value(generate(x.shape, [Access(x, range(x.ndim))], cast))
