"""Small modules, and ways to rewrite them."""

from tf2iree import ir
from tf2iree.framework import registry
from tf2iree.mlir.context import new_context
from tf2iree.mlir.parsing import parse

CHAIN = """
func.func @main(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %0 = "tf.Neg"(%x) : (tensor<?x4xf32>) -> tensor<*xf32> loc("first")
  %1 = "tf.Neg"(%0) : (tensor<*xf32>) -> tensor<*xf32> loc("second")
  %2 = "tf.Relu"(%1) : (tensor<*xf32>) -> tensor<?x4xf32> loc("rectify")
  return %2 : tensor<?x4xf32>
}
"""


def read(text):
    registry.entries()
    return parse(text, new_context())


def rewritten(text, *patterns, **options):
    module = read(text)
    ir.apply_patterns(module, patterns, **options)
    module.operation.verify()
    return module


def op_names(module):
    return [op.name for op in ir.walk(module) if not op.name.startswith("func.")]
