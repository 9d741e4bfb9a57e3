"""Runs the calls of requests on worker threads, and joins those that fit together."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from tf2iree.errors import Error
from tf2iree.tools.serving.signatures import Signature, Tensors


@dataclass(eq=False)
class _Batch:
    members: list[Tensors] = field(default_factory=list)
    rows: int = 0
    is_full: asyncio.Event = field(default_factory=asyncio.Event)
    outcomes: asyncio.Task[Sequence[Tensors | Error]] = field(init=False)


class Batcher:
    """A batch takes requests until it is full, or its wait is over and a worker is free."""

    def __init__(
        self, workers: int, most_rows: int, wait_seconds: float, on_call: Callable[[int], None]
    ) -> None:
        """`on_call` is told how many requests each call serves."""
        self._pool, self._free = ThreadPoolExecutor(workers, "call"), asyncio.Semaphore(workers)
        self._most_rows, self._wait_seconds, self._on_call = most_rows, wait_seconds, on_call
        self._open: dict[Hashable, _Batch] = {}

    async def call(self, signature: Signature, inputs: Tensors) -> Tensors:
        rows = _rows(signature, inputs) if self._most_rows > 1 else None
        if not rows:  # In the pool's own queue, it starts without waiting for the event loop.
            self._on_call(1)
            return await asyncio.get_running_loop().run_in_executor(self._pool, signature, inputs)
        key = (signature, tuple(x.shape[1:] for x in inputs.values()))
        batch = self._open.get(key)
        if batch is None or batch.rows + rows > self._most_rows:
            if batch:
                batch.is_full.set()
            batch = self._open[key] = _Batch()
            batch.outcomes = asyncio.create_task(self._run(key, batch, signature))
        position = len(batch.members)
        batch.members.append(inputs)
        batch.rows += rows
        if batch.rows >= self._most_rows:
            batch.is_full.set()
        if isinstance(outcome := (await asyncio.shield(batch.outcomes))[position], Error):
            raise outcome
        return outcome

    async def _run(
        self, key: Hashable, batch: _Batch, signature: Signature
    ) -> Sequence[Tensors | Error]:
        loop = asyncio.get_running_loop()
        timer = loop.call_later(self._wait_seconds, batch.is_full.set)
        await batch.is_full.wait()
        timer.cancel()
        async with self._free:
            if self._open.get(key) is batch:
                del self._open[key]
            self._on_call(len(batch.members))
            return await loop.run_in_executor(self._pool, _outcomes, signature, batch.members)


def _rows(signature: Signature, inputs: Tensors) -> int | None:
    """The length of a request's first axis, if it may share a call with others."""
    types = [*signature.inputs.values(), *signature.outputs.values()]
    if signature.writes_state or any((each.shape or ())[:1] != (None,) for each in types):
        return None
    counts = {len(x) if x.ndim else 0 for x in inputs.values()}
    return counts.pop() if len(counts) == 1 else None


def _outcomes(signature: Signature, members: Sequence[Tensors]) -> Sequence[Tensors | Error]:
    """If the joint call fails, each request gets its own, so that only a bad one fails."""
    if len(members) == 1:
        try:
            return [signature(members[0])]
        except Error as error:
            return [error]
    ends = [0, *itertools.accumulate(len(next(iter(each.values()))) for each in members)]
    joined = {name: np.concatenate([each[name] for each in members]) for name in members[0]}
    (results,) = _outcomes(signature, [joined])
    if isinstance(results, Error) or any(len(x) != ends[-1] for x in results.values()):
        return [_outcomes(signature, [each])[0] for each in members]
    spans = itertools.starmap(slice, itertools.pairwise(ends))
    return [{name: x[span] for name, x in results.items()} for span in spans]
