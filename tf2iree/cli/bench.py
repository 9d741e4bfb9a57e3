"""`tf2iree bench`: times a model, alone or beside other runtimes."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tf2iree.cli import options
from tf2iree.cli.reporting import printable, progress
from tf2iree.errors import Error, InvalidValueError

if TYPE_CHECKING:
    from tf2iree.benchmarking.timing import Race


def bench(
    model: Annotated[Path, typer.Argument(help="A SavedModel, a Keras file or a .vmfb.")],
    compare: Annotated[
        bool, typer.Option("--compare", help="Time TensorFlow and the installed peers too.")
    ] = False,
    profile: Annotated[
        bool, typer.Option("--profile", help="Show each kernel's time, under its layer's name.")
    ] = False,
    function: options.Function = None,
    inputs: options.Inputs = None,
    batch: Annotated[int, typer.Option(min=1, help="The batch size of generated inputs.")] = 1,
    shapes: options.Shapes = None,
    threads: options.Threads = None,
    rounds: Annotated[int, typer.Option(min=1, help="How many turns each runner gets.")] = 5,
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
    from tf2iree.benchmarking import profile as profiling
    from tf2iree.benchmarking import timing
    from tf2iree.benchmarking.peers import PEERS, Workload, limit_tensorflow_threads
    from tf2iree.calls import Call
    from tf2iree.cli.inputs import read_call, select_function
    from tf2iree.frontend import saved_model_folder
    from tf2iree.runtime.devices import core_count
    from tf2iree.runtime.model import load
    from tf2iree.runtime.vmfb import Vmfb

    is_compiled = model.suffix == ".vmfb"
    if compare and is_compiled:
        raise InvalidValueError("--compare needs the SavedModel, and not its .vmfb")
    if profile and target != "cpu":
        raise InvalidValueError("--profile works on the CPU only")
    cores = threads or core_count()
    with progress() as on_step, contextlib.ExitStack() as stack:
        if compare:
            limit_tensorflow_threads(cores)
        layers: Mapping[str, Sequence[str]] = {}
        if is_compiled:
            artifact = options.read_input(model)
        else:
            artifact, layers = _compile(model, function, target, profile, on_step)
        traces = select_function(Vmfb(artifact).describe().functions, function)
        if inputs:
            call = Call.of(traces, *read_call(inputs, traces))
        else:
            call = timing.sample_call(traces, batch, options.parse_shapes(shapes))
        loaded = load(artifact, threads=threads)
        if compare:
            cache = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tf2iree-")))
            work = Workload(stack.enter_context(saved_model_folder(model)), call, cores, cache)
            peers = [name for name, peer in PEERS.items() if peer.is_installed]
            race = timing.race(loaded, work, peers, rounds, on_step)
            if timing.OURS in race.failures:
                raise Error(race.failures[timing.OURS])
        else:
            on_step("timing")
            race = timing.Race(timing.median_times({timing.OURS: call.bind(loaded)}, rounds), {})
        lines = [f"{call} on {cores} thread{'s' * (cores > 1)}", *_table(race)]
        if profile:
            lines += [
                "",
                *profiling.format_profile(profiling.profile(artifact, call, cores, layers)),
            ]
    print("\n".join(map(printable, lines)))


def _compile(
    model: Path, function: str | None, target: str, profile: bool, on_step: Callable[[str], None]
) -> tuple[bytes, Mapping[str, Sequence[str]]]:
    """Compiles only the function to time. To profile, it also finds each kernel's layers."""
    from tf2iree.benchmarking.profile import FindLayers
    from tf2iree.cli.inputs import select_function
    from tf2iree.compilation import compile
    from tf2iree.frontend import describe_model
    from tf2iree.passes.instruments import Instruments
    from tf2iree.passes.manager import PassManager
    from tf2iree.pipelines.default import TfToIree

    name = select_function(describe_model(model).functions, function)[0].name
    steps = TfToIree(target)
    finder = FindLayers(steps.find_target())
    pipeline = PassManager([steps, finder] if profile else steps, Instruments(on_step=on_step))
    return compile(model, target, exported_names=[name], pipeline=pipeline), finder.layers


def _table(race: Race) -> list[str]:
    from tf2iree.benchmarking.peers import PEERS
    from tf2iree.benchmarking.timing import OURS

    titles = {OURS: OURS} | {name: peer.title for name, peer in PEERS.items()}
    lines = []
    for name, seconds in sorted(race.seconds.items(), key=lambda item: item[1]):
        ratio = f"  {seconds / race.seconds[OURS]:6.2f} times ours" * (name != OURS)
        lines.append(f"  {titles[name]:13}{seconds * 1e3:10.4g} ms{ratio}")
    return lines + [f"  {titles[name]:13}fails: {why}" for name, why in race.failures.items()]
