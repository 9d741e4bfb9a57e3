"""The peers in `int8`, each quantized by its own tools.

Those are noisy and can abort, so this is also a program, which reads pickled arguments of
`quantize` from standard input.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from tf2iree.errors import Error
from tf2iree.tools.benchmarking.peers import PEERS, Runner, Workload

Samples: TypeAlias = Sequence[Sequence[NDArray[Any]]]
"""The flat inputs of some calls."""


@dataclass(frozen=True)
class _Converted(Workload):
    file: Path

    def converted(self, suffix: str) -> Path:
        return self.file


def _litert(work: Workload, samples: Samples | None, output: Path) -> None:
    import tensorflow as tf

    from tf2iree.tf_bridge.peer_formats import litert_converter

    converter = litert_converter(work.model, work.call)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if samples:
        converter.representative_dataset = lambda: map(list, samples)
    output.write_bytes(converter.convert())


def _onnx_runtime(work: Workload, samples: Samples | None, output: Path) -> None:
    from onnxruntime import quantization

    source = work.converted(".onnx")
    if not samples:  # Its dynamic convolutions are slower than its float ones.
        quantization.quantize_dynamic(source, output, ["MatMul", "LSTM"], per_channel=True)
        return
    feeds = ({f"input_{n}:0": x for n, x in enumerate(inputs)} for inputs in samples)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> Any:
            return next(feeds, None)

    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(
        source, output, Reader(), per_channel=True, activation_type=unsigned
    )


def _openvino(work: Workload, samples: Samples | None, output: Path) -> None:
    os.environ["NNCF_CI"] = "1"  # Turns its telemetry off.
    import nncf
    import openvino

    try:
        model = openvino.Core().read_model(work.converted(".pb"))
    except RuntimeError:
        model = openvino.Core().read_model(work.converted(".onnx"))
    names = [min(each.names, key=len) for each in model.inputs]
    positions = [int(name.partition(":")[0].rpartition("_")[2]) for name in names]
    data = nncf.Dataset([[inputs[n] for n in positions] for inputs in samples or ()])
    has_tokens = work.call.inputs[0].dtype.kind == "i"
    kind = nncf.ModelType.TRANSFORMER if has_tokens else None
    quantized = nncf.quantize(model, data, model_type=kind, subset_size=len(samples or ()))
    openvino.save_model(quantized, output, compress_to_fp16=False)


@dataclass(frozen=True)
class QuantizedPeer:
    runtime: str
    suffix: str
    convert: Callable[[Workload, Samples | None, Path], None]
    is_calibrated: bool


QUANTIZED_PEERS = {
    "litert_dynamic": QuantizedPeer("litert", ".tflite", _litert, False),
    "litert_integer": QuantizedPeer("litert", ".tflite", _litert, True),
    "onnx_dynamic": QuantizedPeer("onnxruntime", ".onnx", _onnx_runtime, False),
    "onnx_static": QuantizedPeer("onnxruntime", ".onnx", _onnx_runtime, True),
    "openvino_nncf": QuantizedPeer("openvino", ".xml", _openvino, True),
}


def file_of(name: str, work: Workload, samples: Samples) -> Path:
    peer = QUANTIZED_PEERS[name]
    data = [x.tobytes() for inputs in samples for x in inputs] if peer.is_calibrated else []
    return work.cached(f".{name}{peer.suffix}", data)


def prepare(name: str, work: Workload, samples: Samples) -> Runner:
    """Gives a peer's call. The converted model is cached, as is a failure to make it."""
    file = file_of(name, work, samples)
    failure = file.with_suffix(".failed")
    if not file.exists() and not failure.exists():
        arguments = pickle.dumps((name, work, samples, file))
        command = [sys.executable, "-m", "benchmarks.quantized_peers"]
        process = subprocess.run(command, input=arguments, capture_output=True)
        if process.returncode:
            failure.write_bytes(process.stderr.strip().rpartition(b"\n")[2])
    if failure.exists():
        raise Error(f"its quantizer failed: {failure.read_text(errors='replace')[:200]}")
    return PEERS[QUANTIZED_PEERS[name].runtime].prepare(_Converted(**vars(work), file=file))


def quantize(name: str, work: Workload, samples: Samples, output: Path) -> None:
    peer = QUANTIZED_PEERS[name]
    peer.convert(work, samples if peer.is_calibrated else None, output)


if __name__ == "__main__":
    quantize(*pickle.load(sys.stdin.buffer))
