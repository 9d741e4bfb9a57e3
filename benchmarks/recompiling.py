"""Compares the time of `compile` and `inspect` with an earlier commit's.

    python -m benchmarks.recompiling SAVED_MODEL [--commit da63abb] [--rounds 3]

`compile` is timed with an empty cache, and then on a copy whose weights have all changed.
"""

from __future__ import annotations

import argparse
import io
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tensorflow as tf

from benchmarks.processes import Cost, cost, median_costs


def retrain(model: Path, copy: Path) -> int:
    """Writes the same graph with other weights, and gives their bytes."""
    shutil.copytree(model, copy)
    prefix = str(copy / "variables" / "variables")
    reader = tf.train.load_checkpoint(prefix)
    dtypes = reader.get_variable_to_dtype_map()
    values = [
        reader.get_tensor(name) * 1.01 if dtype == tf.float32 else reader.get_tensor(name)
        for name, dtype in dtypes.items()
    ]
    tensors = list(map(tf.constant, values, dtypes.values()))
    tf.raw_ops.SaveV2(
        prefix=prefix, tensor_names=[*dtypes], shape_and_slices=[""] * len(dtypes), tensors=tensors
    )
    return sum(each.stat().st_size for each in (model / "variables").iterdir())


def check_out(commit: str, folder: Path) -> None:
    command = ["git", "archive", "--format=zip", commit, "tf2iree"]
    archive = subprocess.run(command, capture_output=True, check=True).stdout
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--commit", default="da63abb")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        model, folder = options.model, Path(name)
        retrained, cache, output = folder / "retrained", folder / "cache", folder / "model.vmfb"
        weights = retrain(model, retrained)
        check_out(options.commit, folder / "old")
        old = partial(cost, "tf2iree", PYTHONPATH=str(folder / "old"))
        new = partial(cost, "tf2iree", TF2IREE_CACHE=str(cache))

        def with_an_empty_cache() -> Cost:
            shutil.rmtree(cache, ignore_errors=True)
            return new("compile", model, "-o", output)

        jobs: list[Callable[[], Cost]] = [
            partial(old, "compile", model, "-o", output),
            with_an_empty_cache,
            partial(new, "compile", retrained, "-o", output),
            partial(old, "inspect", model),
            partial(new, "inspect", model),
        ]
        before, first, again, old_inspect, inspect = median_costs(jobs, options.rounds)
    share = first.megabytes / (2.5 * weights / 1e6 + 400)
    print(f"{model.name} at {options.commit}: compile {before}, inspect {old_inspect}")
    print(f"empty cache: {first}, share {first.seconds / before.seconds:.2f} of the time")
    print(f"  {share:.2f} of the memory that it may take")
    print(f"new weights: {again}, share {again.seconds / before.seconds:.2f} of the time")
    print(f"inspect: {inspect}, share {inspect.seconds / old_inspect.seconds:.2f} of the time")


if __name__ == "__main__":
    main()
