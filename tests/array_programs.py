"""Compiles Python functions of `tf2iree.arrays`, without TensorFlow."""

import iree.runtime
import numpy as np
from iree.compiler import ir

import tf2iree
from tf2iree import arrays as xp
from tf2iree.arrays.values import emit_return
from tf2iree.backend.driver import run_iree
from tf2iree.backend.targets.cpu import find_cpu
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.context import new_context


def build_module(programs):
    """`programs` maps a name to a function and the `(shape, dtype)` of each of its arguments."""
    with new_context(), ir.Location.unknown():
        module = ir.Module.create()
        for name, (function, specs) in programs.items():
            inputs = [types.tensor_type(shape, types.element_type(dtype)) for shape, dtype in specs]
            with ir.InsertionPoint(module.body):
                op = exports.create_function(name, inputs, [], {})
            with xp.building(ir.InsertionPoint(ops.body(op))):
                results = function(*map(xp.from_value, ops.body(op).arguments))
                results = results if isinstance(results, tuple | list) else [results]
                emit_return(op, [xp.to_value(x) for x in results])
    return module


def compile_programs(
    programs, pipeline="nn-expand-to-linalg,flatten-control-flow", inspect=None, driver="local-sync"
):
    """Gives a function that calls a program by name, and returns a list of arrays."""
    module = build_module(programs)
    tf2iree.PassManager(pipeline).run(module)
    if inspect:
        inspect(module)
    binary = run_iree(module, find_cpu("host").iree_flags(module))
    config = iree.runtime.Config(driver)
    loaded = iree.runtime.load_vm_module(
        iree.runtime.VmModule.copy_buffer(config.vm_instance, binary), config
    )

    def call(name, *inputs):
        results = loaded[name](*inputs)
        return [
            np.array(x.to_host()) for x in (results if isinstance(results, tuple) else [results])
        ]

    return call
