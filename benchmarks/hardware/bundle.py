"""The first half: writes compiled models, inputs and TensorFlow's answers as one runnable file.

    python -m benchmarks.hardware.bundle bundle.zip [SAVED_MODEL...] [--wheels DIR]

On the GPU's machine, `python bundle.zip` is the second half. It needs no package and no network.
"""

from __future__ import annotations

import argparse
import importlib.metadata
import io
import json
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tf2iree
from benchmarks.hardware import check, peers
from benchmarks.hardware.features import Features
from benchmarks.models import SEEDED
from tf2iree.artifact.description import FunctionDescription
from tf2iree.cli.reporting import format_size
from tf2iree.runtime.calls import Call
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.support.files import write_atomically
from tf2iree.tf_bridge import oracle
from tf2iree.tools.sampling import Sampler

SMALL_CALLS = (Sampler(0, 6), Sampler(3, 7, has_negatives=True), Sampler(2, 12))
ONE_CALL = (Sampler(1, 224),)
SUITE = ("resnet50", "encoder", "mobilenet_v2", "efficientnet_b0", "lstm")

Files = Iterator[tuple[str, bytes]]


def write_bundle(
    path: Path,
    models: Mapping[str, tuple[Path, Sequence[Sampler]]],
    wheels: Sequence[Path] = (),
) -> None:
    """`wheels` are carried in place of the NumPy and the IREE runtime that are installed here."""
    files = [("__main__.py", Path(check.__file__).read_bytes()), *_own_code()]
    files.append(("peers.py", Path(peers.__file__).read_bytes()))
    files += _wheel_files(wheels) if wheels else _installed_files()
    for name, (folder, samplers) in models.items():
        files += [(f"models/{name}/{file}", data) for file, data in _record(folder, samplers)]
        if samplers == ONE_CALL:
            files.append((f"models/{name}/is_timed", b""))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files:
            archive.writestr(name, data)
    write_atomically(path, buffer.getbuffer())


def _record(folder: Path, samplers: Sequence[Sampler]) -> Files:
    artifacts = {target: tf2iree.compile(folder, target) for target in check.TARGETS}
    yield from ((f"{target}.vmfb", artifact) for target, artifact in artifacts.items())

    model, random = oracle.load(folder), np.random.default_rng(0)
    functions = Vmfb(artifacts["vulkan"]).describe().functions
    records: list[dict[str, Any]] = []
    arrays: dict[str, Any] = {}
    answered: dict[int, Call] = {}
    for sampler in samplers:
        for function in _one_trace_each(functions):
            call, number = sampler.call(function, random), len(records)
            records.append({"function": functions.index(function), "fails": False})
            arrays |= {f"input_{number}_{n}": array for n, array in enumerate(call.inputs)}
            try:
                results = oracle.run(model, call)
            except oracle.RefusedError:
                records[number]["fails"] = True
            else:
                arrays |= {f"result_{number}_{n}": array for n, array in enumerate(results)}
                answered[number] = call
    last_calls = {call.function.name: number for number, call in answered.items()}
    for number in last_calls.values():  # Only now, because more calls would change the variables.
        run = oracle.runner(model, answered[number], jit_compile=False)
        records[number]["tensorflow_seconds"] = check.median_seconds(run)

    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    yield "calls.json", json.dumps(records).encode()
    yield "calls.npz", buffer.getvalue()


def _one_trace_each(functions: Sequence[FunctionDescription]) -> list[FunctionDescription]:
    return list({function.name: function for function in reversed(functions)}.values())[::-1]


def _own_code() -> Files:
    package = Path(tf2iree.__file__).parent
    patterns = ("*.py", "artifact/*.py", "runtime/*.py", "support/*.py", "tools/*.py")
    for path in (path for pattern in patterns for path in package.glob(pattern)):
        yield f"site/{path.relative_to(package.parent).as_posix()}", path.read_bytes()


def _installed_files() -> Files:
    for name in ("numpy", "iree-base-runtime", "ml_dtypes"):
        for file in importlib.metadata.files(name) or ():
            if _is_needed(file.as_posix()):
                yield f"site/{file.as_posix()}", Path(file.locate()).read_bytes()


def _wheel_files(wheels: Sequence[Path]) -> Files:
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            for name in filter(_is_needed, archive.namelist()):
                yield f"site/{name}", archive.read(name)


def _is_needed(name: str) -> bool:
    """Leaves out tests, and IREE's tools, which are many times the size of its library."""
    unwanted = ("../", "/tests/", "__pycache__", "_runtime_libs_tracy", "_runtime_libs/iree-")
    return not name.endswith("/") and not any(part in name for part in unwanted)


def _save_suite(folder: Path) -> list[Path]:
    """Writes the seeded networks, and ahead of them a large product that shows the peak."""
    keras.utils.set_random_seed(0)
    square = tf.Module()
    square.serve = tf.function(
        lambda row: tf.reduce_max(tf.matmul(row + tf.transpose(row), tf.transpose(row) * row), 0),
        input_signature=[tf.TensorSpec([1, 2048])],
        autograph=False,
    )
    tf.saved_model.save(square, folder / "peak", signatures={})
    for name in SUITE:
        SEEDED[name]().export(folder / name, verbose=False)
    return [folder / name for name in ("peak", *SUITE)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "models", type=Path, nargs="*", help="SavedModels to check, in place of the suite"
    )
    parser.add_argument("--wheels", type=Path, help="a folder of wheels for another Python")
    options = parser.parse_args()
    wheels = sorted(options.wheels.glob("*.whl")) if options.wheels else []
    if options.wheels and not wheels:
        parser.error(f"there is no wheel in {options.wheels}")

    with tempfile.TemporaryDirectory() as scratch:
        tf.saved_model.save(Features(), features := Path(scratch, "features"))
        folders = options.models or _save_suite(Path(scratch))
        models = {f"{n}-{path.name}": (path, ONE_CALL) for n, path in enumerate(folders, 1)}
        write_bundle(options.output, {"0-features": (features, SMALL_CALLS), **models}, wheels)
    print(f"Wrote {options.output}: {format_size(options.output.stat().st_size)}")


if __name__ == "__main__":
    main()
