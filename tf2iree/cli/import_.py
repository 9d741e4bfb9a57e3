"""`tf2iree import`: a drop-in for `iree-import-tf`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import typer

from tf2iree.cli import options, streams
from tf2iree.cli.reporting import progress


def import_(
    model: options.Model,
    output: Annotated[
        Path, typer.Option("-o", "--output_path", metavar="FILE", help="The MLIR file to write.")
    ],
    exported_names: Annotated[
        list[str] | None,
        options.names_flag("--tf-savedmodel-exported-names", "The functions. By default, all."),
    ] = None,
    import_type: Annotated[
        Literal["savedmodel_v1", "savedmodel_v2"],
        typer.Option("--tf-import-type", help="With savedmodel_v1, the names are of signatures."),
    ] = "savedmodel_v2",
    tags: Annotated[
        list[str] | None,
        options.names_flag("--tf-savedmodel-tags", "Chooses among a SavedModel's graphs."),
    ] = None,
    graph_inputs: options.GraphInputs = None,
    graph_outputs: options.GraphOutputs = None,
    output_format: Annotated[
        Literal["mlir-bytecode", "mlir-ir"], typer.Option(help="Bytecode or text.")
    ] = "mlir-bytecode",
    plugins: options.Plugins = None,
) -> None:
    """Writes a model as plain linalg, for the stock iree-compile.

    \b
    Example:
      tf2iree import saved_model_dir -o model.mlirbc
    """
    from tf2iree.artifact.manifest import SIGNATURE_PREFIX
    from tf2iree.framework.instruments import Instruments
    from tf2iree.framework.manager import PassManager
    from tf2iree.mlir import printing
    from tf2iree.tf_bridge.sources import read_source

    streams.check_output(output, source=model)
    names = options.split_names(exported_names)
    if names and import_type == "savedmodel_v1":
        names = [SIGNATURE_PREFIX + name.removeprefix(SIGNATURE_PREFIX) for name in names]
    with progress() as on_step:
        on_step("read")
        module = read_source(
            model,
            exported_names=names,
            tags=options.split_names(tags),
            inputs=options.split_names(graph_inputs),
            outputs=options.split_names(graph_outputs),
        )
        PassManager("tf-to-linalg,check-iree-input", Instruments(on_step=on_step)).run(module)
    is_text = output_format == "mlir-ir"
    data = printing.text(module, locations=True).encode() if is_text else printing.bytecode(module)
    streams.write_output(output, data)
