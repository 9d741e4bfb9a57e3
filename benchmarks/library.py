"""Times every SavedModel in a folder through its C library, beside its `.vmfb`, from Python.

python -m benchmarks.library MODELS [--only NAME...] [--threads 1 2] [--batch 1] [--litert]
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.compiled import Serving
from benchmarks.suite import CACHE, summarise
from tf2iree.runtime.model import Model, open_program
from tf2iree.tools.benchmarking import timing
from tf2iree.tools.benchmarking.peers import PEERS, Workload


def measure(model: Path, options: argparse.Namespace) -> list[float]:
    """Gives the `.vmfb`'s time over the library's, for each number of threads."""
    serving, ratios = Serving(model, options.batch), []
    call, vmfb = serving.call, serving.compile()
    with tempfile.TemporaryDirectory() as folder:
        serving.compile("c").save(folder)
        library = open_program(folder)
    print(f"{model.name}: {library.contents.kernels / 1e3:.0f} kB of code")
    for threads in options.threads:
        runners: dict[str, Callable[[], object]] = {
            "library": call.bind(Model(library, None, threads)),
            "vmfb": call.bind(vmfb.load(threads=threads)),
        }
        for ours, expected in zip(*(call.results(run()) for run in runners.values()), strict=True):
            np.testing.assert_allclose(ours, expected, 1e-4, 1e-4)
        if options.litert:
            runners["LiteRT"] = PEERS["litert"].prepare(Workload(model, call, threads, CACHE))
        seconds = timing.median_times(runners, options.rounds)
        own = seconds.pop("library")
        others = (f"{name}: ratio {each / own:.2f}" for name, each in seconds.items())
        print(f"  {threads} threads: {own * 1e3:.4g} ms", *others, sep=", ", flush=True)
        ratios.append(seconds["vmfb"] / own)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path, help="a folder of SavedModels")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the models; by default, all")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--litert", action="store_true", help="time LiteRT too")
    options = parser.parse_args()
    found = sorted(path.parent.name for path in options.models.glob("*/saved_model.pb"))
    ratios = [measure(options.models / name, options) for name in options.only or found]
    for threads, column in zip(options.threads, zip(*ratios, strict=True), strict=True):
        print(f"{threads} threads, beside the .vmfb: {summarise(list(column))}")


if __name__ == "__main__":
    main()
