"""A fair race: answers checked first, runners interleaved, and medians taken."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.description import FunctionDescription
from tf2iree.errors import Error, InvalidValueError
from tf2iree.runtime.calls import Call
from tf2iree.support.dtypes import as_array
from tf2iree.support.quiet import silenced
from tf2iree.tools.benchmarking.peers import PEERS, Runner, Workload
from tf2iree.tools.comparison import compare
from tf2iree.tools.input_search import Facts, Search
from tf2iree.tools.sampling import Sampler

OURS = "tf2iree"

_TURN_SECONDS = 0.25
_PAUSE_SECONDS = 0.1
"""Between runners, because idle threads spin."""
_PEER_LENIENCY = 10
"""A peer that rounds a little worse than we allow ourselves must not drop out of the race."""


@dataclass(frozen=True)
class Race:
    seconds: Mapping[str, float]
    """The time of one whole call, for each runner that gave the right answer."""
    failures: Mapping[str, str]

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over ours."""
        peers = [seconds for name, seconds in self.seconds.items() if name != OURS]
        return min(peers) / self.seconds[OURS] if peers and OURS in self.seconds else None


def sample_call(
    traces: Sequence[FunctionDescription], batch: int, shapes: Mapping[str, Sequence[int | None]]
) -> Call:
    """Where sizes are unknown, images are 224 pixels wide and sequences 128 steps long."""
    return _sampler(traces[0], batch, shapes).call(traces[0], np.random.default_rng(0))


def find_call(
    model: Any,
    traces: Sequence[FunctionDescription],
    batch: int,
    shapes: Mapping[str, Sequence[int | None]],
    facts: Facts | None,
) -> Call:
    """`sample_call`, or else the first of `verify`'s other attempts that our model takes."""
    errors = []
    for trace in traces:
        sampler = _sampler(trace, batch, shapes)
        for call in Search(trace, facts).calls(sampler, np.random.default_rng(0)):
            try:
                call.bind(model)()
            except InvalidValueError as error:
                errors.append(error)
            else:
                return call
    raise InvalidValueError(f"the model refuses generated inputs; give --input. {errors[0]}")


def _sampler(
    function: FunctionDescription, batch: int, shapes: Mapping[str, Sequence[int | None]]
) -> Sampler:
    has_images = any(len(each.shape or ()) >= 4 for each in function.inputs.values())
    return Sampler(batch, 224 if has_images else 128, shapes=shapes)


def race(
    model: Any | None,
    work: Workload,
    peers: Iterable[str],
    rounds: int,
    on_step: Callable[[str], None] = lambda step: None,
) -> Race:
    """Times a freshly loaded model of ours, if there is one, beside the peers."""
    expected = work.expected()
    runners: dict[str, Callable[[], object]] = {}
    failures = {}
    if model is not None:
        ours = work.call.bind(model)
        if wrong := _wrong_answer(work.call.results(ours()), expected, leniency=1):
            failures[OURS] = f"{wrong}; `tf2iree verify` finds the layer"
        else:
            runners[OURS] = ours
    for name in peers:
        on_step(f"preparing {PEERS[name].title}")
        try:
            runners[name] = _checked_peer(name, work, expected)
        except Exception as error:  # Each peer has exceptions of its own.
            failures[name] = " ".join(str(error).split())[:200]
    on_step("timing")
    return Race(median_times(runners, rounds), failures)


def median_times(runners: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    turns = [{name: _take_turn(run) for name, run in runners.items()} for _ in range(rounds)]
    return {name: statistics.median(turn[name] for turn in turns) for name in runners}


def _checked_peer(name: str, work: Workload, expected: Sequence[NDArray[Any]]) -> Runner:
    with silenced():
        run = PEERS[name].prepare(work)
        results = run()
    # Some converters give a scalar the shape [1], or narrow integers.
    alike = [
        np.asarray(got, wanted.dtype).reshape(wanted.shape)
        for got, wanted in zip(results, expected, strict=True)
    ]
    if wrong := _wrong_answer(alike, expected, _PEER_LENIENCY):
        raise Error(wrong)
    return run


def _wrong_answer(
    results: Sequence[NDArray[Any]], expected: Sequence[NDArray[Any]], leniency: int
) -> str:
    for got, wanted in zip(results, expected, strict=True):
        difference = compare(as_array(got), as_array(wanted), None)
        if difference.error > difference.tolerance * leniency:
            return f"the answer is wrong: {difference.detail}"
    return ""


def _take_turn(run: Callable[[], object]) -> float:
    time.sleep(_PAUSE_SECONDS)
    ticks = [time.perf_counter()]
    while ticks[-1] - ticks[0] < _TURN_SECONDS:
        run()
        ticks.append(time.perf_counter())
    times = np.diff(ticks)
    return float(np.median(times[1:] if len(times) > 1 else times))  # The first warms the caches.
