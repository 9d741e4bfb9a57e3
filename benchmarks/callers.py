"""Times two threads that call one loaded model, beside one thread.

python -m benchmarks.callers MODEL
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.compiled import Serving
from tf2iree.tools.benchmarking import timing

_CALLS = 10
"""Of each caller, in one go."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    serving = Serving(options.model)
    run = serving.call.bind(serving.compile().load(threads=1))
    with ThreadPoolExecutor(2) as pool:

        def call_from(callers: int) -> object:
            return list(pool.map(lambda _: [run() for _ in range(_CALLS)], range(callers)))

        runners: dict[str, Callable[[], object]] = {str(n): partial(call_from, n) for n in (1, 2)}
        one, two = timing.median_times(runners, options.rounds).values()
    print(
        f"{_CALLS / one:.0f} calls a second, and {2 * _CALLS / two:.0f}: ratio {2 * one / two:.2f}"
    )


if __name__ == "__main__":
    main()
