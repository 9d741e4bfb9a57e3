"""Loads both models, and makes the user's calls or generated ones."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tf2iree.artifact.description import FunctionDescription
from tf2iree.artifact.manifest import SIGNATURE_PREFIX
from tf2iree.artifact.reflection import children
from tf2iree.compilation import compile
from tf2iree.framework.manager import PassManager
from tf2iree.framework.resolution import Steps
from tf2iree.runtime.calls import Call
from tf2iree.runtime.model import open_program
from tf2iree.runtime.program import Program, Source
from tf2iree.support.quiet import import_tensorflow
from tf2iree.tf_bridge.sources import graph_file, read_source
from tf2iree.tools.input_search import Search
from tf2iree.tools.sampling import Sampler
from tf2iree.tools.verification.report import Check, Verification

if TYPE_CHECKING:
    from tf2iree.tools.verification.model_pair import ModelPair

_ROUNDS = (Sampler(1, 16), Sampler(3, 7, has_negatives=True), Sampler(2, 33))
_UNMATCHED = "it was not found in TensorFlow's model, so only its effect on results was compared"


class Ends(NamedTuple):
    """The tensors at which a graph is cut."""

    inputs: Sequence[str] | None = None
    outputs: Sequence[str] | None = None


def open_pair(
    model: object,
    artifact: Source | None,
    tags: Sequence[str] | None,
    tolerance: float | None,
    pipeline: PassManager | Steps | None,
    ends: Ends,
) -> ModelPair:
    import_tensorflow("verify")  # In silence, ahead of the modules that use it.
    with graph_file(model) as file:  # A live object is saved once, for both.
        from tf2iree.tf_bridge import oracle
        from tf2iree.tools.verification.model_pair import ModelPair

        manager = (
            pipeline if isinstance(pipeline, PassManager) else PassManager(pipeline or "tf-to-iree")
        )
        inputs, outputs = ends
        if artifact is None:
            program = open_program(
                compile(file, tags=tags, inputs=inputs, outputs=outputs, pipeline=manager)
            )
        else:
            program = open_program(artifact)
            inputs, outputs = ends if any(ends) else _find_ends(file, tags, program)
        read = functools.partial(read_source, model, tags=tags, inputs=inputs, outputs=outputs)
        theirs = oracle.load(file, tags, inputs, outputs)
        return ModelPair(program, theirs, tolerance, PassManager(manager.passes), read)


def _find_ends(file: Path, tags: Sequence[str] | None, program: Program) -> Ends:
    """Where an artifact's graph was cut, if it was: the keys of its signature name the tensors."""
    from tf2iree.frontend import cutting, graph_files

    functions = program.describe().functions
    if {each.name for each in functions} != {SIGNATURE_PREFIX + cutting.SERVING}:
        return Ends()
    convention = functions[0].convention
    inputs = [each.name for each in convention.parameters]
    outputs = [str(key) for key, _ in children(convention.result)]
    own = cutting.declared_signatures(graph_files.read_meta_graph(file, tags)).get(cutting.SERVING)
    if own and (set(own.inputs), set(own.outputs)) == (set(inputs), set(outputs)):
        return Ends()
    return Ends(inputs, outputs)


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
    searches = [Search(trace, pair.facts) for trace in traces]
    for sampler in _ROUNDS:
        for trace, search in zip(traces, searches, strict=True):
            for call in search.calls(sampler, random):
                try:
                    yield pair.check(call)
                except RefusedError as error:
                    refusals[trace.name] = error
                    search.refused(call, error)
                else:
                    checked.add(trace.name)
                    break
    for name in sorted(refusals.keys() - checked):
        yield Check(name, None, False, f"not checked; give inputs of your own. {refusals[name]}")
