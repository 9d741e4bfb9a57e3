"""The runtimes that we compare with. Each gets a copy of the model with fixed shapes."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tf2iree.errors import Error
from tf2iree.runtime import npz
from tf2iree.runtime.calls import Call
from tf2iree.support.files import write_atomically
from tf2iree.support.quiet import import_tensorflow, silenced

Runner: TypeAlias = Callable[[], list[NDArray[Any]]]
"""Makes one whole call, from NumPy to NumPy."""


@dataclass(frozen=True)
class Workload:
    model: Path
    """A SavedModel."""
    call: Call
    threads: int
    cache: Path
    """A folder that keeps the converted models, and the failures, from run to run."""

    def expected(self) -> list[NDArray[Any]]:
        """TensorFlow's answer to the first call."""
        path = self.cached(".npz", [each.tobytes() for each in self.call.inputs])
        if not path.exists():
            results = _tensorflow(self)()
            npz.write_npz(path, {str(index): each for index, each in enumerate(results)})
            return results
        with npz.open_npz(path) as members:
            return [member.read() for member in members.values()]

    def converted(self, suffix: str) -> Path:
        """The model in another runtime's format."""
        path = self.cached(suffix)
        failure = path.with_name(f"{path.name}.failed")
        if not path.exists() and not failure.exists():
            process = subprocess.run(
                [sys.executable, "-m", "tf2iree.tf_bridge.peer_formats"],
                input=pickle.dumps((self.model, self.call, path)),
                capture_output=True,
            )
            if process.returncode < 0:  # Perhaps for lack of memory, so it is worth another try.
                raise Error("its converter crashed")
            if process.returncode:
                write_atomically(failure, process.stderr.strip().rpartition(b"\n")[2])
        if not path.exists():
            raise Error(f"its converter failed: {failure.read_text(errors='replace')}")
        return path

    def cached(self, suffix: str, contents: Sequence[bytes] = ()) -> Path:
        files = sorted(each for each in self.model.rglob("*") if each.is_file())
        stamps = [(each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in files]
        key = hashlib.sha256(b"".join([repr((stamps, str(self.call))).encode(), *contents]))
        self.cache.mkdir(parents=True, exist_ok=True)
        return self.cache / f"{self.model.name}-{key.hexdigest()[:12]}{suffix}"


@dataclass(frozen=True)
class Peer:
    title: str
    modules: tuple[str, ...]
    prepare: Callable[[Workload], Runner]

    @property
    def is_installed(self) -> bool:
        return all(map(importlib.util.find_spec, self.modules))


def limit_tensorflow_threads(threads: int) -> None:
    """Sets how many threads TensorFlow uses.

    It must come before TensorFlow's first op, and reading a model can run some.
    """
    import_tensorflow("comparing")
    from tf2iree.tf_bridge import oracle

    oracle.limit_threads(threads)


def _tensorflow(work: Workload, *, jit_compile: bool = False) -> Runner:
    limit_tensorflow_threads(work.threads)
    from tf2iree.tf_bridge import oracle

    with silenced():
        return oracle.runner(oracle.load(work.model), work.call, jit_compile=jit_compile)


def _litert(work: Workload) -> Runner:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(work.converted(".tflite")), num_threads=work.threads)
    interpreter.allocate_tensors()
    feeds = [
        (each["index"], _input_named(work, each["name"]))
        for each in interpreter.get_input_details()
    ]
    outputs = [each["index"] for each in interpreter.get_output_details()]

    def run() -> list[NDArray[Any]]:
        for index, array in feeds:
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return run


def _onnx_runtime(work: Workload) -> Runner:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = work.threads, 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(
        str(work.converted(".onnx")), options, ["CPUExecutionProvider"]
    )
    feeds = {each.name: _input_named(work, each.name) for each in session.get_inputs()}
    return functools.partial(session.run, None, feeds)


def _openvino(work: Workload) -> Runner:
    import openvino

    core = openvino.Core()
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",  # It would take bfloat16 where the CPU has it.
        "INFERENCE_NUM_THREADS": work.threads,
        "ENABLE_CPU_PINNING": False,  # It would pin the thread that the other runners share.
    }
    try:
        model = core.compile_model(core.read_model(work.converted(".pb")), "CPU", settings)
    except RuntimeError:
        model = core.compile_model(core.read_model(work.converted(".onnx")), "CPU", settings)
    request = model.create_infer_request()
    feeds = [_input_named(work, min(each.names, key=len)) for each in model.inputs]
    return lambda: list(request.infer(feeds, share_inputs=True).values())


def _input_named(work: Workload, name: str) -> NDArray[Any]:
    """Converters drop and reorder inputs, but keep names such as `input_1:0`."""
    return np.asarray(work.call.inputs[int(name.partition(":")[0].rpartition("_")[2])])


PEERS = {
    "tensorflow": Peer("TensorFlow", ("tensorflow",), _tensorflow),
    "xla": Peer("XLA", ("tensorflow",), functools.partial(_tensorflow, jit_compile=True)),
    "litert": Peer("LiteRT", ("ai_edge_litert",), _litert),
    "onnxruntime": Peer("ONNX Runtime", ("onnxruntime", "tf2onnx"), _onnx_runtime),
    "openvino": Peer("OpenVINO", ("openvino",), _openvino),
}
