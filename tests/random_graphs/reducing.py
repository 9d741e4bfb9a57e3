"""Shrinks a graph that goes wrong, with `tf2iree reduce`."""

import tf2iree
from tf2iree.mlir import printing
from tf2iree.tf_bridge.sources import read_source
from tf2iree.tools.pass_check import completed
from tf2iree.tools.reduce.search import reduce


def reduced(graph, form):
    """The least IR that shows the fault, unless it takes TensorFlow to see it."""
    target = form.options.get("target", "cpu")
    passes = completed(form.options.get("pipeline") or tf2iree.PassManager(), target)
    try:
        module, fault = reduce(read_source(graph.module, exported_names=["run"]), passes, target)
    except tf2iree.Error as error:
        return f"It is not reduced: {error}"
    return f"Reduced to this, on which {fault}\n{printing.outline(module)}"
