"""Times ResNet-50, the encoder and a large product with the framework that this machine has.

    python peers.py BATCH...

It prints JSON. The networks have the suite's layers, with constant weights. All is in `float32`,
with TensorFloat-32 off, and a network's time is from NumPy in to NumPy out.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import statistics
import sys
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

SIDE = 4096
"""That of the matrices whose product shows the device's peak."""

Weights = Callable[..., Any]


def tensorflow() -> SimpleNamespace:
    tf = importlib.import_module("tensorflow")
    tf.config.experimental.enable_tensor_float_32_execution(False)
    return SimpleNamespace(
        name=f"TensorFlow with XLA on {tf.zeros(1).device.rpartition('device:')[2]}",
        nn=tf.nn,
        array=tf.constant,
        numpy=np.asarray,
        jit=tf.function(jit_compile=True, autograph=False),
        einsum=tf.einsum,
        take=tf.gather,
        mean=tf.reduce_mean,
        convolve=lambda x, filters, stride: tf.nn.conv2d(x, filters, stride, "SAME"),
        pool=lambda x: tf.nn.max_pool2d(x, 3, 2, "SAME"),
    )


def jax() -> SimpleNamespace:
    jax = importlib.import_module("jax")
    jax.config.update("jax_default_matmul_precision", "highest")
    lax, layouts = jax.lax, ("NHWC", "HWIO", "NHWC")
    return SimpleNamespace(
        name=f"JAX on {jax.devices()[0].device_kind}",
        nn=jax.nn,
        array=jax.numpy.asarray,
        numpy=np.asarray,
        jit=jax.jit,
        einsum=jax.numpy.einsum,
        take=lambda table, rows: table[rows],
        mean=jax.numpy.mean,
        convolve=lambda x, filters, stride: lax.conv_general_dilated(
            x, filters, (stride, stride), "SAME", dimension_numbers=layouts
        ),
        pool=lambda x: lax.reduce_window(x, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME"),
    )


def torch() -> SimpleNamespace:
    torch = importlib.import_module("torch")
    torch.backends.cudnn.allow_tf32 = False
    functional, device = torch.nn.functional, "cuda" if torch.cuda.is_available() else "cpu"

    def convolve(x: Any, filters: Any, stride: int) -> Any:
        x, filters = x.permute(0, 3, 1, 2), filters.permute(3, 2, 0, 1)
        y = functional.conv2d(x, filters, stride=stride, padding=filters.shape[-1] // 2)
        return y.permute(0, 2, 3, 1)

    return SimpleNamespace(
        name=f"PyTorch, eager, on {device}",
        nn=functional,
        array=lambda x: torch.from_numpy(x).to(device),
        numpy=lambda x: x.cpu().numpy(),
        jit=lambda function: function,
        einsum=torch.einsum,
        take=lambda table, rows: table[rows],
        mean=torch.mean,
        convolve=convolve,
        pool=lambda x: functional.max_pool2d(x.permute(0, 3, 1, 2), 3, 2, 1).permute(0, 2, 3, 1),
    )


def resnet50(peer: Any, weights: Weights, x: Any) -> Any:
    def layer(x: Any, side: int, filters: int, stride: int = 1) -> Any:
        y = peer.convolve(x, weights(side, side, x.shape[-1], filters), stride)
        return y + weights(filters)

    relu = peer.nn.relu
    x = peer.pool(relu(layer(x, 7, 64, 2)))
    for width, blocks, stride in ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)):
        for block in range(blocks):
            shortcut = x if block else layer(x, 1, 4 * width, stride)
            x = relu(layer(relu(layer(x, 1, width, 1 if block else stride)), 3, width))
            x = relu(layer(x, 1, 4 * width) + shortcut)
    return peer.nn.softmax(peer.mean(x, (1, 2)) @ weights(2048, 1000) + weights(1000), -1)


def encoder(peer: Any, weights: Weights, ids: Any) -> Any:
    def normalized(x: Any) -> Any:
        x = x - peer.mean(x, -1)[..., None]
        return x * (peer.mean(x * x, -1)[..., None] + 1e-3) ** -0.5 * weights(384) + weights(384)

    x = normalized(peer.take(weights(8000, 384), ids))
    for _ in range(6):
        queries, keys, values = (
            peer.einsum("btc,chd->bthd", x, weights(384, 12, 32)) + weights(12, 32)
            for _ in range(3)
        )
        scores = peer.nn.softmax(peer.einsum("bqhd,bkhd->bhqk", queries * 32**-0.5, keys), -1)
        mixed = peer.einsum("bhqk,bkhd->bqhd", scores, values)
        x = normalized(x + peer.einsum("bthd,hdc->btc", mixed, weights(12, 32, 384)) + weights(384))
        hidden = peer.nn.gelu(x @ weights(384, 1536) + weights(1536))
        x = normalized(x + hidden @ weights(1536, 384) + weights(384))
    return x


def median_seconds(run: Callable[[], object]) -> float:
    run()
    times: list[float] = []
    while sum(times) < 0.5:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def network_seconds(peer: Any, network: Callable[..., Any], x: Any) -> float:
    """A first run makes the weights. Each has its own values, so that no two layers are merged."""
    made: list[Any] = []

    def make(*shape: int) -> Any:
        made.append(peer.array(np.random.default_rng(len(made)).random(shape, "f4") / 1e3))
        return made[-1]

    def run(x: Any) -> Any:
        remaining = iter(made)
        return network(peer, lambda *_: next(remaining), x)

    network(peer, make, peer.array(x[:1]))
    compiled = peer.jit(run)
    return median_seconds(lambda: peer.numpy(compiled(peer.array(x))))


def main() -> None:
    present = [each for each in (tensorflow, jax, torch) if importlib.util.find_spec(each.__name__)]
    if not present:
        sys.exit("this machine has neither TensorFlow, JAX nor PyTorch")
    peer, seconds = present[0](), dict[str, float]()
    for batch in map(int, sys.argv[1:]):
        images, ids = np.ones((batch, 224, 224, 3), "f4"), np.ones((batch, 128), "i4")
        seconds[f"resnet50 {batch}"] = network_seconds(peer, resnet50, images)
        seconds[f"encoder {batch}"] = network_seconds(peer, encoder, ids)
    matrix, square = peer.array(np.ones((SIDE, SIDE), "f4")), peer.jit(lambda x: x @ x)
    peak = 2 * SIDE**3 / median_seconds(lambda: peer.numpy(square(matrix)[0]))
    print(json.dumps({"name": peer.name, "seconds": seconds, "peak": peak}))


if __name__ == "__main__":
    main()
