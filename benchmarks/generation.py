"""Times Hugging Face's `generate()` beside the speed at which this machine reads memory.

    python -m benchmarks.generation MODELS [--only NAME...] [--threads 1]

`MODELS` has `gpt2_generate` and `t5_generate`, from `benchmarks.models`. Each token needs all the
weights of the loop once, so their bytes over the bandwidth are the least time that it can take.
"""

from __future__ import annotations

import argparse
import functools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import tf2iree
from benchmarks.models import GENERATORS, NEW_TOKENS, PROMPT_TOKENS
from tf2iree.mlir import ops
from tf2iree.passes.optimize.quantize_activations import layers_of
from tf2iree.tf_bridge.sources import read_source
from tf2iree.tools.benchmarking import timing

_FLOATS_TO_READ = 2**27


def weights_of_a_step(model: Path) -> int:
    module = read_source(model, exported_names=["generate"])
    tf2iree.PassManager("tf-to-nn").run(module)
    (loop,) = ops.walk(module, "scf.while")
    with module.context:
        inside = (each for each in layers_of(module) if ops.is_inside(each.op.result, loop))
        return sum(each.weights.values.size for each in inside)


def measure(model: Path, threads: int, rounds: int) -> None:
    prompt = np.arange(100, 100 + PROMPT_TOKENS, dtype=np.int32)[None]
    parts = np.ones((threads, _FLOATS_TO_READ // threads), np.float32)
    forms, count = {"float32": (None, 4), "int8": ("int8", 1)}, weights_of_a_step(model)
    with ThreadPoolExecutor(threads) as pool:
        runners = {"memory": lambda: list(pool.map(np.max, parts))}
        for form, (precision, _) in forms.items():
            artifact = tf2iree.compile(model, exported_names=["generate"], precision=precision)
            generate = artifact.load(threads=threads).generate
            runners[form] = functools.partial(generate, prompt, np.ones_like(prompt))
        seconds = timing.median_times(runners, rounds)
    bandwidth = parts.nbytes / seconds["memory"]
    for form, (_, size) in forms.items():
        rate = NEW_TOKENS / seconds[form]
        print(
            f"{model.name} {form}: {rate:.0f} tokens a second, share "
            f"{rate * count * size / bandwidth:.2f} of {bandwidth / 1e9:.1f} GB/s",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path)
    parser.add_argument("--only", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for name in options.only:
        measure(options.models / name, options.threads, options.rounds)


if __name__ == "__main__":
    main()
