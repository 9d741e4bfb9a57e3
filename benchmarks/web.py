"""Times a model's WebAssembly in Node beside `onnxruntime-web`, on one thread.

npm install --prefix FOLDER onnxruntime-web
NODE_PATH=FOLDER/node_modules python -m benchmarks.web MODEL
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.compiled import Serving
from benchmarks.suite import CACHE
from tf2iree.backend.library.interface import identifier
from tf2iree.tools.benchmarking.peers import Workload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    serving = Serving(options.model)
    call, work = serving.call, Workload(options.model, serving.call, 1, CACHE)
    names = [identifier(str(path[0]), "input") for path in call.function.inputs]
    race = {
        "onnx": str(work.converted(".onnx")),
        "rounds": options.rounds,
        "inputs": [
            {"name": name, "dtype": x.dtype.name, "shape": x.shape, "data": x.ravel().tolist()}
            for name, x in zip(names, call.inputs, strict=True)
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        serving.compile("wasm").save(folder)
        command = ["node", str(Path(__file__).with_name("web.mjs")), folder]
        found = json.loads(subprocess.check_output(command, input=json.dumps(race), text=True))
    for ours, expected in zip(found["results"], work.expected(), strict=True):
        np.testing.assert_allclose(ours, expected.ravel(), atol=1e-4 * abs(expected).max())
    ours, theirs = found["milliseconds"]
    times = f"{ours:.1f} ms, onnxruntime-web {theirs:.1f} ms"
    print(f"{options.model.name}: {times}, ratio {theirs / ours:.2f}")


if __name__ == "__main__":
    main()
