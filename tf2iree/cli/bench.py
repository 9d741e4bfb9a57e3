"""`tf2iree bench`: times a model, alone or beside other runtimes."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tf2iree.cli import options
from tf2iree.cli.reporting import progress
from tf2iree.errors import Error, InvalidValueError
from tf2iree.support.spelling import counted, printable

if TYPE_CHECKING:
    from tf2iree.runtime.calls import Call
    from tf2iree.runtime.model import Model
    from tf2iree.tools.benchmarking.timing import Race


def bench(
    model: Annotated[
        Path,
        typer.Argument(metavar="MODEL", help="A SavedModel, a Keras file, a .vmfb or a C library."),
    ],
    compare: Annotated[
        bool, typer.Option("--compare", help="Time TensorFlow and the installed peers too.")
    ] = False,
    profile: Annotated[
        bool, typer.Option("--profile", help="Show each kernel's time, under its layer's name.")
    ] = False,
    function: options.Function = None,
    inputs: options.Inputs = None,
    batch: Annotated[int, typer.Option(min=1, metavar="N", help="The generated batch size.")] = 1,
    shapes: options.Shapes = None,
    threads: options.Threads = None,
    rounds: Annotated[int, typer.Option(min=1, metavar="N", help="The turns of each runner.")] = 5,
    target: options.Target = "cpu",
    plugins: options.Plugins = None,
) -> None:
    """Times whole calls of a model, from NumPy in to NumPy out.

    The peers are XLA, LiteRT (ai-edge-litert), ONNX Runtime (onnxruntime and tf2onnx) and OpenVINO.

    \b
    Examples:
      tf2iree bench saved_model_dir --compare --threads 1
      tf2iree bench saved_model_dir --profile --batch 8
    """
    from tf2iree.artifact.folder import is_library
    from tf2iree.cli.inputs import read_arguments
    from tf2iree.runtime.calls import Call, select_function
    from tf2iree.runtime.cores import core_count
    from tf2iree.runtime.model import Model, open_program
    from tf2iree.tf_bridge.sources import graph_file, read_source
    from tf2iree.tools.benchmarking import peers, timing
    from tf2iree.tools.verification.model_facts import ModelFacts

    is_compiled = model.suffix.lower() == ".vmfb" or is_library(model)
    cores = threads or core_count()
    if compare and is_compiled:
        raise InvalidValueError("--compare needs the SavedModel, and not what it compiles to")
    if profile and (target != "cpu" or is_library(model)):
        raise InvalidValueError("--profile works on the CPU only, and on a .vmfb")
    with progress() as on_step, contextlib.ExitStack() as stack:
        on_step("read")
        if compare:
            peers.limit_tensorflow_threads(cores)
        layers: Mapping[str, Sequence[str]] = {}
        artifact: Any = model
        if not is_compiled:
            model = stack.enter_context(graph_file(model))  # A Keras file is exported once.
            artifact, layers = _compile(model, function, target, profile, on_step)
            if not isinstance(artifact, bytes):
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "model")
                artifact.save(artifact := folder)
        program = open_program(artifact)
        traces = select_function(program.describe().functions, function)
        if inputs:
            call = Call.of(traces, *read_arguments(inputs, traces))
        else:
            facts = None if is_compiled else ModelFacts(partial(read_source, model))
            sizes = options.parse_shapes(shapes)
            # On a model of its own, since a call can change variables.
            call = timing.find_call(Model(program, None, threads), traces, batch, sizes, facts)
        loaded = Model(program, None, threads)
        if compare:
            race = _race(loaded, model, call, cores, rounds, on_step)
        else:
            on_step("timing")
            race = timing.Race(timing.median_times({timing.OURS: call.bind(loaded)}, rounds), {})
        place = counted(cores, "thread") if program.device_kind == "cpu" else program.device_kind
        lines = [f"{call} on {place}", *_table(race)]
        if profile:
            from tf2iree.tools.benchmarking import profile as profiling

            kernels = profiling.profile(
                model.read_bytes() if is_compiled else artifact, call, cores, layers
            )
            lines += ["", *profiling.format_profile(kernels)]
    print("\n".join(map(printable, lines)))


def _race(
    model: Model, graph: Path, call: Call, cores: int, rounds: int, on_step: Callable[[str], None]
) -> Race:
    from tf2iree.tools.benchmarking.peers import PEERS, Workload
    from tf2iree.tools.benchmarking.timing import OURS, race

    if graph.stem != "saved_model":
        raise InvalidValueError("--compare needs a SavedModel or a Keras file, not a frozen graph")
    installed = [name for name, peer in PEERS.items() if peer.is_installed]
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as cache:
        work = Workload(graph.parent, call, cores, Path(cache))
        outcome = race(model, work, installed, rounds, on_step)
    if OURS in outcome.failures:
        raise Error(outcome.failures[OURS])
    return outcome


def _compile(
    model: Path, function: str | None, target: str, profile: bool, on_step: Callable[[str], None]
) -> tuple[Any, Mapping[str, Sequence[str]]]:
    """Compiles only the function to time. To profile, it also finds each kernel's layers."""
    from tf2iree.compilation import compile
    from tf2iree.framework.instruments import Instruments
    from tf2iree.framework.manager import PassManager
    from tf2iree.pipelines.default import TfToIree
    from tf2iree.runtime.calls import select_function
    from tf2iree.tf_bridge.sources import describe_model
    from tf2iree.tools.benchmarking.profile import FindLayers

    name = select_function(describe_model(model).functions, function)[0].name
    steps = TfToIree(target)
    finder = FindLayers(steps.find_target())
    pipeline = PassManager([steps, finder] if profile else steps, Instruments(on_step=on_step))
    return compile(model, target, exported_names=[name], pipeline=pipeline), finder.layers


def _table(race: Race) -> list[str]:
    from tf2iree.tools.benchmarking.peers import PEERS
    from tf2iree.tools.benchmarking.timing import OURS

    titles = {OURS: OURS} | {name: peer.title for name, peer in PEERS.items()}
    lines = []
    for name, seconds in sorted(race.seconds.items(), key=lambda item: item[1]):
        ratio = f"  {seconds / race.seconds[OURS]:6.2f} times ours" if name != OURS else ""
        lines.append(f"  {titles[name]:13}{seconds * 1e3:10.4g} ms{ratio}")
    return lines + [f"  {titles[name]:13}fails: {why}" for name, why in race.failures.items()]
