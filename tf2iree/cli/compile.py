"""`tf2iree compile`: writes a model's `.vmfb`."""

from __future__ import annotations

import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tf2iree.cli import options, streams
from tf2iree.cli.reporting import format_size, printable, progress


def compile(
    model: Annotated[
        Path,
        typer.Argument(metavar="MODEL", help="A SavedModel, a Keras file, a frozen graph or MLIR."),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The .vmfb to write.")
    ],
    target: options.Target = "cpu",
    cpu: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as x86-64-v3 or cortex-a76. By default, this one."),
    ] = None,
    gpu_arch: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as sm_80 or rdna3.")
    ] = None,
    exported_names: Annotated[
        list[str] | None,
        options.names_flag("--exported-names", "The functions to compile. By default, all."),
    ] = None,
    tags: options.Tags = None,
    outputs: Annotated[
        list[str] | None, options.names_flag("--graph-outputs", "The results of a frozen graph.")
    ] = None,
    shapes: options.Shapes = None,
    assignable: Annotated[
        list[str] | None,
        options.names_flag("--assignable", "Keep these variables changeable, or 'all'."),
    ] = None,
    winograd: Annotated[
        bool, typer.Option(help="Faster 3x3 convolutions on a CPU, which round more.")
    ] = True,
    plugins: options.Plugins = None,
    pass_pipeline: options.PassPipeline = None,
    iree_flags: Annotated[
        list[str] | None,
        typer.Option("--iree-flag", metavar="FLAG", help="One more flag for iree-compile."),
    ] = None,
    print_before: options.PrintBefore = None,
    print_after: options.PrintAfter = None,
    dump_to: options.DumpTo = None,
    timing: options.Timing = False,
    reproducer: options.Reproducer = None,
) -> None:
    """Compiles a model into one .vmfb file.

    \b
    Examples:
      tf2iree compile saved_model_dir -o model.vmfb
      tf2iree compile model.keras -o model.vmfb --cpu cortex-a76
      tf2iree compile saved_model_dir -o model.vmfb --target cuda --shape image=1x224x224x3
    """
    from tf2iree import compilation
    from tf2iree.backend.targets import TargetOptions
    from tf2iree.framework.manager import PassManager
    from tf2iree.pipelines.default import TfToIree
    from tf2iree.runtime.vmfb import Vmfb

    start = time.perf_counter()
    streams.check_output_file(output, source=model)
    chosen = asdict(TargetOptions(target, cpu, gpu_arch))
    with progress(timing=timing) as on_step:
        instruments = options.instruments(print_before, print_after, dump_to, reproducer, on_step)
        steps = TfToIree(**chosen) if pass_pipeline is None else pass_pipeline
        artifact = compilation.compile(
            model,
            **chosen,
            exported_names=options.split_names(exported_names),
            tags=options.split_names(tags),
            outputs=options.split_names(outputs),
            shapes=options.parse_shapes(shapes),
            assignable=options.select_names(assignable),
            winograd=winograd,
            pipeline=PassManager(steps, instruments),
            iree_flags=iree_flags or (),
        )
        names = dict.fromkeys(each.name for each in Vmfb(artifact).describe().functions)
        artifact.save(output)
    size, seconds = format_size(len(artifact)), time.perf_counter() - start
    print(printable(f"Wrote {output} for {cpu or gpu_arch or target}: {size} in {seconds:.1f} s"))
    print(printable(f"Exports: {', '.join(names)}"))
