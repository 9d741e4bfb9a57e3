"""Compares the time and peak memory of compiling a model with `iree-import-tf` and `iree-compile`.

    python -m benchmarks.compiling SAVED_MODEL [--rounds 3]

The official tools need a copy with fixed shapes; making it is not counted.
"""

from __future__ import annotations

import argparse
import tempfile
from functools import partial
from pathlib import Path

import tensorflow as tf

from benchmarks.processes import Cost, cost, median_costs
from tf2iree.backend.targets.cpu import find_cpu
from tf2iree.runtime.calls import select_function
from tf2iree.tf_bridge import oracle
from tf2iree.tf_bridge.sources import describe_model
from tf2iree.tools.benchmarking.timing import sample_call


def save_with_fixed_shapes(model: Path, copy: Path) -> None:
    call = sample_call(select_function(describe_model(model).functions, None), 1, {})
    loaded = oracle.load(model)
    function = oracle.flat_function(loaded, call)
    module = tf.Module()
    module.weights = list(function.variables)
    tf.saved_model.save(module, str(copy), signatures=function)


def official(model: Path, output: Path) -> Cost:
    imported = output.with_suffix(".mlirbc")
    flags = ["--tf-import-type=savedmodel_v1", "--tf-savedmodel-exported-names=serving_default"]
    first = cost("iree-import-tf", model, *flags, "-o", imported)
    second = cost("iree-compile", imported, *find_cpu("host").flags, "-o", output)
    return Cost(first.seconds + second.seconds, max(first.megabytes, second.megabytes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    model = options.model
    with tempfile.TemporaryDirectory() as folder:
        copy, output = Path(folder, "fixed"), Path(folder, "model.vmfb")
        save_with_fixed_shapes(model, copy)
        compile_ours = partial(cost, "tf2iree", "compile", model, "-o", output)
        ours, theirs = median_costs([compile_ours, partial(official, copy, output)], options.rounds)
    time, memory = ours.seconds / theirs.seconds, ours.megabytes / theirs.megabytes
    print(f"{model.name}: {ours}; the official tools {theirs}")
    print(f"ours over theirs: time {time:.2f}, memory {memory:.2f}")


if __name__ == "__main__":
    main()
