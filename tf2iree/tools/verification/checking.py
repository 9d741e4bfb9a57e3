"""Loads both models, and makes the user's calls or generated ones."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tf2iree.artifact.description import FunctionDescription
from tf2iree.compilation import compile
from tf2iree.framework.manager import PassManager
from tf2iree.framework.resolution import Steps
from tf2iree.runtime.calls import Call
from tf2iree.runtime.vmfb import Source, Vmfb
from tf2iree.tf_bridge.sources import graph_file, read_source
from tf2iree.tools.sampling import Sampler
from tf2iree.tools.verification.report import Check, Verification

if TYPE_CHECKING:
    from tf2iree.tools.verification.model_pair import ModelPair

_ROUNDS = (Sampler(1, 16), Sampler(3, 7, has_negatives=True), Sampler(2, 33))
_UNMATCHED = "it was not found in TensorFlow's model, so only its effect on results was compared"


def open_pair(
    model: object,
    artifact: Source | None,
    tags: Sequence[str] | None,
    tolerance: float | None,
    pipeline: PassManager | Steps | None,
) -> ModelPair:
    with graph_file(model) as file:  # A live object is saved once, for both.
        # These import TensorFlow, which `graph_file` has just done in silence.
        from tf2iree.tf_bridge import oracle
        from tf2iree.tools.verification.model_pair import ModelPair

        manager = (
            pipeline if isinstance(pipeline, PassManager) else PassManager(pipeline or "tf-to-iree")
        )
        vmfb = Vmfb(compile(file, tags=tags, pipeline=manager) if artifact is None else artifact)
        read = functools.partial(read_source, model, tags=tags)
        return ModelPair(
            vmfb, oracle.load(file, tags), tolerance, PassManager(manager.passes), read
        )


def check_all(pair: ModelPair, chosen: Sequence[Call | FunctionDescription]) -> Verification:
    """Makes each call, and generates calls for each trace."""
    given = [pair.check(each) for each in chosen if isinstance(each, Call)]
    traces = [each for each in chosen if isinstance(each, FunctionDescription)]
    notes = [Check(f"variable {name!r}", None, True, _UNMATCHED) for name in pair.unmatched]
    return Verification((*given, *_check_generated(pair, traces), *notes))


def _check_generated(pair: ModelPair, traces: Sequence[FunctionDescription]) -> Iterator[Check]:
    """The functions take turns, so that each sees what the others did to the variables."""
    from tf2iree.tf_bridge.oracle import RefusedError

    random = np.random.default_rng(0)
    refusals, checked = {}, set()
    for sampler in _ROUNDS:
        for trace in traces:
            for attempt in _attempts(sampler):
                try:
                    yield pair.check(attempt.call(trace, random))
                except RefusedError as error:
                    refusals[trace.name] = error
                else:
                    checked.add(trace.name)
                    break
    for name in sorted(refusals.keys() - checked):
        yield Check(name, None, False, f"not checked; give inputs of your own. {refusals[name]}")


def _attempts(sampler: Sampler) -> Iterator[Sampler]:
    """Ever tamer inputs: smaller indices, images that survive pooling, and square matrices."""
    yield sampler
    yield dataclasses.replace(sampler, integers=range(2), length=sampler.length + 64)
    yield dataclasses.replace(sampler, integers=range(1), length=sampler.batch, has_negatives=False)
