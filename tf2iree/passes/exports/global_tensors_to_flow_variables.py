"""`tf-global-tensors-to-flow-variables`: variables become IREE's globals."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf.handles import ASSIGN, READ
from tf2iree.errors import CompileError, Diagnostic
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, global_ops, ops, tensor_ops, tensors, types
from tf2iree.mlir.checks import fail_unless


@register_pass
@dataclass(frozen=True)
class GlobalTensorsToFlowVariables(Pass):
    """Turns global tensors into `util.global`s, and reads and writes into loads and stores.

        "tf_saved_model.global_tensor"() {is_mutable, sym_name = "v", value = dense<0.0> ...}
        func.func @f(%v: tensor<!tf_type.resource> {tf_saved_model.bound_input = @v}) {
          %0 = "tf.ReadVariableOp"(%v)

    becomes

        util.global private mutable @__iree_flow_v = dense<0.0> : tensor<f32>
        func.func @f() {
          %0 = util.global.load @__iree_flow_v : tensor<f32>

    A global takes its variable's first exported name, if it has one. Any other user of a
    variable's handle is an error. `util.global` is today's name for `flow.variable`.
    """

    name = "tf-global-tensors-to-flow-variables"
    stage = "exports"

    def run(self, module: ir.Module) -> None:
        sources = exports.global_tensors(module)
        functions = [op for op in ops.functions(module).values() if exports.bound_inputs(op)]
        if faults := [fault for function in functions for fault in _faults(function, sources)]:
            raise CompileError("some variables cannot become globals", faults)

        taken = exports.symbols(module).keys() - sources.keys()
        globals_ = {}
        for symbol, source in sources.items():
            if _can_be_global(source):
                names = ops.attribute(source, exports.EXPORTED_NAMES) or [f"__iree_flow_{symbol}"]
                taken.add(name := exports.unused_symbol(names[0], taken))
                globals_[symbol] = _Global(name, exports.variable_type(source))
                with ir.InsertionPoint(source), source.location:
                    globals_[symbol].define(source)
            source.erase()
        for function in functions:
            _unbind(function, globals_)


@dataclass(frozen=True)
class _Global:
    name: str
    type: ir.Type
    """As TensorFlow spells it. The global itself is signless."""

    def define(self, source: ir.Operation) -> None:
        value = source.attributes["value"]
        if value.type != _signless(value.type):
            value = tensors.tensor_attribute(tensors.tensor_value(value), signless=True)
        is_inline = self.type.has_static_shape and types.dtype_of(self.type) != np.complex128
        inline, is_mutable = value if is_inline else None, "is_mutable" in source.attributes
        global_ops.declare(self.name, _signless(self.type), inline, is_mutable=is_mutable)
        if not is_inline:
            with global_ops.initializer():
                self.store(tensor_ops.constant_op(value))

    def load(self, wanted: ir.Type) -> ir.Value:
        return _convert(global_ops.load(self.name, _signless(self.type)), wanted)

    def store(self, value: ir.Value) -> None:
        global_ops.store(self.name, _convert(value, _signless(self.type)))

    def check_sizes(self, value: ir.Value) -> None:
        """Fails at run time unless the value has the sizes that only the global's type knows."""
        if not isinstance(value.type, ir.RankedTensorType):
            value = _cast(value, (None,) * self.type.rank)
        message = f"the value assigned to '{self.name}' must be {types.describe(self.type)}"
        for axis, size in enumerate(self.type.shape):
            if value.type.is_dynamic_dim(axis) and not self.type.is_dynamic_dim(axis):
                actual = ops.create("tensor.dim", [value, ops.integer(axis)], [ir.IndexType.get()])
                fail_unless(ops.equal(actual.result, ops.integer(size)), message)


def _unbind(function: ir.Operation, globals_: Mapping[str, _Global]) -> None:
    entry, bound = ops.body(function), exports.bound_inputs(function)
    for position, symbol in bound.items():
        argument = entry.arguments[position]
        if not ops.is_used(argument):
            continue
        global_ = globals_[symbol]
        if not types.is_resource(argument.type):
            with ir.InsertionPoint.at_block_begin(entry), function.location:
                argument.replace_all_uses_with(global_.load(argument.type))
        for user in ops.users(argument):
            with ir.InsertionPoint(user), user.location:
                if user.name == READ:
                    ops.replace(user, [global_.load(user.result.type)])
                    continue
                with _after(user.operands[1]):  # So no store comes before a check that fails.
                    global_.check_sizes(user.operands[1])
                global_.store(user.operands[1])
            user.erase()
    exports.erase_arguments(function, bound)


def _faults(function: ir.Operation, sources: Mapping[str, ir.Operation]) -> Iterator[Diagnostic]:
    for position, symbol in exports.bound_inputs(function).items():
        argument, source = ops.body(function).arguments[position], sources.get(symbol)
        if not ops.is_used(argument):
            continue
        if source is None:
            yield ops.diagnose(function, f"argument {position} is bound to no global tensor")
        elif not _can_be_global(source):
            yield ops.diagnose(source, "a global needs a numeric dtype and an initial value")
        elif types.is_resource(argument.type):
            for user in ops.users(argument):
                if why := _fault_of_use(user, function, source):
                    yield ops.diagnose(user, why)


def _fault_of_use(user: ir.Operation, function: ir.Operation, source: ir.Operation) -> str:
    if user.name == READ:
        value = user.result
    elif user.name != ASSIGN:
        return f"unknown op operating on resource for global tensor: {user.name}"
    elif "is_mutable" not in source.attributes:
        return "it writes a global tensor that is not mutable"
    elif user.parent != function:
        return "IREE miscompiles a store inside a region; run tf-thread-variables first"
    else:
        value = user.operands[1]
    held, given = types.describe(exports.variable_type(source)), types.describe(value.type)
    if held.dtype != given.dtype or (given.shape is not None and not held.admits(given.shape)):
        return f"the variable holds {held}, not {given}"
    return ""


def _can_be_global(source: ir.Operation) -> bool:
    is_numeric = types.dtype_of(exports.variable_type(source)) is not None
    return is_numeric and "value" in source.attributes


def _signless(type_: ir.Type) -> ir.Type:
    dtype = types.dtype_of(type_)
    assert dtype is not None
    return types.tensor_type(types.shape_of(type_), types.signless_type(dtype))


def _convert(value: ir.Value, wanted: ir.Type) -> ir.Value:
    """The same data under a type that differs in sign, or in the sizes that it knows."""
    value = _cast(value, types.shape_of(wanted))
    if value.type == wanted:
        return value
    return tensor_ops.change_sign(value, wanted)


def _cast(value: ir.Value, shape: tuple[int | None, ...] | None) -> ir.Value:
    type_ = types.tensor_type(shape, value.type.element_type)
    return value if value.type == type_ else ops.create("tensor.cast", [value], [type_]).result


def _after(value: ir.Value) -> ir.InsertionPoint:
    producer = ops.producer(value)
    if producer is None:
        return ir.InsertionPoint.at_block_begin(value.owner)
    return ir.InsertionPoint.after(producer)
