"""Checks a module: IREE's ops by MLIR's verifier, and the others against their definitions."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.dialects.tf.verifier import verify_tf_op
from tf2iree.errors import CompileError, Diagnostic, Error, InvalidValueError, describe_exception
from tf2iree.ir import Declined, definitions
from tf2iree.mlir import ops
from tf2iree.mlir.diagnostics import native_diagnostics
from tf2iree.support.spelling import did_you_mean


def verify_native_ops(module: ir.Module, summary: str) -> None:
    try:
        module.operation.verify()
    except ir.MLIRError as error:
        raise CompileError(summary, native_diagnostics(error)) from None


def verify_definitions(module: ir.Module, summary: str) -> None:
    """Lists every `tf` op, `nn` op and plug-in's op that does not fit its definition."""
    problems = [each for each in map(_problem, ops.host_ops(module.operation)) if each]
    if problems:
        raise CompileError(summary, problems)


def _problem(op: ir.Operation) -> Diagnostic | None:
    name = op.name
    try:
        if op.parent.name.startswith("tf."):
            _verify_dominance(op)
        if name.startswith("tf."):
            verify_tf_op(op)
        elif definitions.is_defined(name):
            definitions.verify_op(op)
        elif name.startswith("nn."):
            hint = did_you_mean(name, definitions.all_definitions())
            return ops.diagnose(op, f"the dialect has no such op{hint}")
    except (Error, Declined) as error:
        return ops.diagnose(op, str(error))
    except Exception as error:
        return ops.diagnose(op, f"its verifier failed with {describe_exception(error)}")
    return None


def _verify_dominance(op: ir.Operation) -> None:
    """Checks that each operand is computed ahead of the op.

    MLIR takes the region of an op that it does not know for a graph, in which any order goes.
    """
    for number, operand in enumerate(op.operands):
        source, user = ops.producer(operand), op
        if source is None:
            continue
        while user.name != "func.func" and user.block != source.block:
            user = user.parent
        is_outside = user.name == "func.func" and source.parent.name != "func.func"
        if is_outside or (user.block == source.block and not source.is_before_in_block(user)):
            raise InvalidValueError(f"operand #{number} does not dominate this use")
