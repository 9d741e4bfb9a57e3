"""An op with no rule and known sizes is compiled alone by XLA, and called."""

from __future__ import annotations

import hashlib
import re
import subprocess
from collections.abc import Sequence
from typing import Any

from iree.compiler import ir
from iree.compiler.tools.binaries import find_tool

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.values import is_static
from tf2iree.artifact.description import TensorType
from tf2iree.errors import Error, InvalidValueError
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.attributes import to_attribute
from tf2iree.support.quiet import import_tensorflow

_LARGEST_CONSTANT = 1024
"""XLA needs axes and sizes as constants. Weights are better passed than copied."""
_TO_LINALG = "builtin.module(iree-stablehlo-input-transformation-pipeline,inline,symbol-dce)"
_UNSAFE = re.compile(r"stablehlo\.(scatter|custom_call|rng\w*)\b")
"""IREE checks no index of a scatter, and has no library for the others."""


def no_rule(op_type: str) -> str:
    return f'no rule; add one with @tf2iree.rule("{op_type}")'


def lower(op: ir.Operation, operands: Sequence[Any]) -> list[Array]:
    refusal = no_rule(op.name.removeprefix("tf."))
    dtypes = [types.dtype_of(result.type) for result in op.results]
    is_numeric = all(isinstance(x, Array) for x in operands) and all(d is not None for d in dtypes)
    if not is_numeric or not dtypes:
        xp.refuse(refusal)
    if not all(is_static(x.shape) for x in operands):
        xp.refuse(f"{refusal} (XLA may stand in if `shapes` fixes all sizes)")
    try:
        function = _function_for(op, operands)
    except Error as error:
        reason = str(error).strip().partition("\n")[0]
        xp.refuse(f"{refusal} (XLA cannot stand in: {reason:.160})")
    type_ = exports.function_type(function)
    passed = [x for x in operands if not _is_baked(x)]
    values = [xp.to_value(x, wanted) for x, wanted in zip(passed, type_.inputs, strict=True)]
    callee = ir.FlatSymbolRefAttr.get(ops.symbol_name(function))
    results = ops.create("func.call", values, type_.results, callee=callee).results
    return [xp.from_value(value, dtype) for value, dtype in zip(results, dtypes, strict=True)]


def _is_baked(x: Array) -> bool:
    return x.is_constant and x.as_numpy().size <= _LARGEST_CONSTANT


def _function_for(op: ir.Operation, operands: Sequence[Array]) -> ir.Operation:
    """The symbol says what the function computes, so the module's symbols are the cache."""
    known = [
        x.as_numpy() if _is_baked(x) else TensorType(x.dtype.name, tuple(map(int, x.shape)))
        for x in operands
    ]
    facts = (
        [(name, str(op.attributes[name])) for name in op.attributes],
        [(x.dtype, x.shape, _is_baked(x) and x.as_numpy().tobytes()) for x in operands],
        [types.dtype_of(result.type) for result in op.results],
    )
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
    symbol, module = f"xla_{op.name.removeprefix('tf.')}_{digest}", op
    while module.parent is not None:
        module = module.parent
    if symbol not in (table := ir.SymbolTable(module)):
        import_tensorflow("it")
        from tf2iree.tf_bridge.xla import compile_op

        converted = ir.Module.parse(_to_linalg(compile_op(op, known)))
        if len(found := ops.block_ops(converted.body)) != 1:
            raise InvalidValueError("IREE makes more than one function of it")
        function = found[0].clone(ir.InsertionPoint.at_block_begin(ops.body(module))).operation
        function.attributes["sym_name"] = to_attribute(symbol)
        function.attributes["sym_visibility"] = to_attribute("private")
        for each in (function, *ops.walk(function)):
            each.location = op.location
        return function
    return table[symbol].operation


def _to_linalg(stablehlo: str) -> str:
    """Converts in a child process, so that a crash is only a refusal."""
    if unsafe := _UNSAFE.search(stablehlo):
        raise InvalidValueError(f"it needs {unsafe[0]}")
    command = [find_tool("iree-opt"), f"--pass-pipeline={_TO_LINALG}"]
    process = subprocess.run(command, input=stablehlo, capture_output=True, text=True)
    if process.returncode:
        missing = re.search(r"'(stablehlo\.\w+)'", process.stderr)
        raise InvalidValueError(f"IREE cannot convert {missing[1] if missing else 'its StableHLO'}")
    return process.stdout
