"""`tf2iree compile`: writes a model's `.vmfb`, or a library's folder."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from tf2iree.cli import options, streams
from tf2iree.cli.reporting import describe_contents, format_size, progress
from tf2iree.support.spelling import printable


def compile(
    model: Annotated[
        Path,
        typer.Argument(metavar="MODEL", help="A SavedModel, a Keras file, a frozen graph or MLIR."),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="The .vmfb to write, or for c and wasm the folder.",
        ),
    ],
    target: options.Target = "cpu",
    cpu: Annotated[
        list[str] | None,
        options.names_flag("--cpu", "Such as x86-64-v3 or cortex-a76. By default, this one."),
    ] = None,
    gpu_arch: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as sm_80 or rdna3.")
    ] = None,
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="For c: linux, android, macos or windows.")
    ] = None,
    exported_names: Annotated[
        list[str] | None,
        options.names_flag("--exported-names", "The functions to compile. By default, all."),
    ] = None,
    tags: options.Tags = None,
    graph_inputs: options.GraphInputs = None,
    graph_outputs: options.GraphOutputs = None,
    shapes: options.Shapes = None,
    assignable: Annotated[
        list[str] | None,
        options.names_flag("--assignable", "Keep these variables changeable, or 'all'."),
    ] = None,
    winograd: Annotated[
        bool, typer.Option(help="Faster 3x3 convolutions on a CPU, which round more.")
    ] = True,
    weights: Annotated[
        str | None,
        typer.Option(metavar="TYPE", help="Store weights as float16, bfloat16, int8 or int4."),
    ] = None,
    precision: Annotated[
        str | None, typer.Option(metavar="TYPE", help="Also compute in int8 or bfloat16.")
    ] = None,
    calibration: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE",
            help="Typical inputs of one call, as for --input. Repeat it for more calls.",
        ),
    ] = None,
    function: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The function to calibrate. By default, as for run."),
    ] = None,
    keep_float32: Annotated[
        list[str] | None,
        options.names_flag("--keep-float32", "The layers to leave in float32. * is any text."),
    ] = None,
    plugins: options.Plugins = None,
    pass_pipeline: options.PassPipeline = None,
    insert_after: options.InsertAfter = None,
    iree_flags: Annotated[
        list[str] | None,
        typer.Option("--iree-flag", metavar="FLAG", help="One more flag for iree-compile."),
    ] = None,
    print_before: options.PrintBefore = None,
    print_after: options.PrintAfter = None,
    print_changed: options.PrintChanged = False,
    statistics: options.Statistics = False,
    explain: options.Explain = None,
    dump_to: options.DumpTo = None,
    timing: options.Timing = False,
    reproducer: options.Reproducer = None,
) -> None:
    """Compiles a model into one .vmfb file, or a library.

    \b
    Examples:
      tf2iree compile saved_model_dir -o model.vmfb
      tf2iree compile model.keras -o model.vmfb --cpu cortex-a76
      tf2iree compile saved_model_dir -o model.vmfb --cpu x86-64-v3,x86-64-v4,aarch64
      tf2iree compile saved_model_dir -o classifier --target c
      tf2iree compile saved_model_dir -o model.vmfb --precision int8 --calibration images.npy
      tf2iree compile saved_model_dir -o model.vmfb --target cuda --shape image=1x224x224x3
    """
    from tf2iree import compilation
    from tf2iree.framework.instruments import Instruments
    from tf2iree.framework.plugins import quick_unless_loaded
    from tf2iree.pipelines.default import TfToIree
    from tf2iree.runtime.model import open_program

    start = time.perf_counter()
    is_folder, cpus = target in ("c", "wasm"), options.split_names(cpu)
    (streams.check_output_folder if is_folder else streams.check_output_file)(output, source=model)
    # A pipeline that was planned for a CPU with no kernels could not be fitted to the others.
    default = TfToIree(target, None, gpu_arch, system)
    choices = [replace(default, cpu=each) for each in cpus or ()] or [default]
    planned = max(choices, key=lambda each: each.find_target().kernel_isa is not None)
    with progress(timing=timing) as on_step, quick_unless_loaded():
        manager = options.pipeline(planned, pass_pipeline, insert_after)
        manager.instruments = Instruments(
            print_before=options.select_names(print_before),
            print_after=options.select_names(print_after),
            print_changed=print_changed,
            statistics=statistics,
            explain=options.select_names(explain),
            dump_to=dump_to,
            reproducer=reproducer,
            on_step=on_step,
        )
        artifact = compilation.compile(
            model,
            target,
            cpu=cpus,
            gpu_arch=gpu_arch,
            system=system,
            exported_names=options.split_names(exported_names),
            tags=options.split_names(tags),
            inputs=options.split_names(graph_inputs),
            outputs=options.split_names(graph_outputs),
            shapes=options.parse_shapes(shapes),
            assignable=options.select_names(assignable),
            winograd=winograd,
            weights=weights,
            precision=precision,
            calibration=_calibration(function, calibration),
            keep_float32=options.split_names(keep_float32) or (),
            pipeline=manager,
            iree_flags=iree_flags or (),
        )
        if is_folder:
            artifact.save(output)
            program = open_program(output)
        else:
            program = open_program(artifact)
            artifact.save(output)
    names = dict.fromkeys(each.name for each in program.describe().functions)
    size, seconds = format_size(sum(program.contents)), time.perf_counter() - start
    place = ", ".join(cpus or [gpu_arch or target])
    print(printable(f"Wrote {output} for {place}: {size} in {seconds:.1f} s"))
    print("\n".join(map(printable, describe_contents(program))))
    print(printable(f"Exports: {', '.join(names)}"))


def _calibration(function: str | None, flags: list[str] | None) -> Any:
    """Flags that name different inputs make one call, and each other flag one of its own."""
    from tf2iree.cli.inputs import read_arguments
    from tf2iree.cli.values import read_flag
    from tf2iree.runtime.calls import Call

    if not flags:
        return None
    calls: list[dict[str | None, str]] = []
    for flag in flags:
        name, _ = read_flag(flag)
        if not calls or name is None or {name, None} & calls[-1].keys():
            calls.append({})
        calls[-1][name] = flag

    def arranged(texts: list[str]) -> Any:
        return lambda traces: Call.of(traces, *read_arguments(texts, traces))

    return {function or "": [arranged(list(call.values())) for call in calls]}
