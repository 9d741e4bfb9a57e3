"""`tf2iree serve`: answers TensorFlow Serving's REST API."""

from __future__ import annotations

import logging
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from tf2iree.errors import InvalidValueError, MissingPackageError


def serve(
    artifact: Annotated[
        Path,
        typer.Argument(metavar="PATH", help="A .vmfb, a C library, or a folder of numbered ones."),
    ],
    name: Annotated[
        str | None,
        typer.Option(
            "--name", metavar="NAME", help="The model's name in URLs. By default, its file's."
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines connect.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")
    ] = 8501,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as cuda:1. By default, as compiled.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(metavar="N", help="The threads of one call. By default, one.")
    ] = None,
    batch_size: Annotated[
        int, typer.Option(min=1, metavar="N", help="Join requests into calls of up to N rows.")
    ] = 1,
    batch_wait_ms: Annotated[
        float, typer.Option(min=0, metavar="X", help="How long a request waits for others.")
    ] = 1,
    max_queue: Annotated[
        int, typer.Option(min=0, metavar="N", help="The requests that may wait. More get a 503.")
    ] = 256,
    max_body_bytes: Annotated[
        int, typer.Option(min=1, metavar="N", help="A larger request gets a 413.")
    ] = 2**25,
) -> None:
    """Serves a compiled model with TensorFlow Serving's API.

    \b
    Examples:
      tf2iree serve model.vmfb
      tf2iree serve versions_dir --name ranker --host 0.0.0.0 --batch-size 16
    """
    from tf2iree.runtime.cores import core_count

    try:
        from tf2iree.tools.serving import app, server, versions
    except ModuleNotFoundError as error:
        raise MissingPackageError(f"serve needs '{error.name}'; install tf2iree[serve]") from None

    name = artifact.resolve().name.removesuffix(".vmfb") if name is None else name
    if not re.fullmatch("[^/:]+", name):
        raise InvalidValueError(f"a URL cannot have the name {name!r}; give one without / and :")
    log = logging.getLogger("tf2iree.serve")
    log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    found = versions.Versions(artifact, device, threads)
    workers = max(core_count() // (threads or 1), 1)
    limits = app.Limits(workers, max_queue, max_body_bytes, batch_size, batch_wait_ms / 1e3)
    server.serve(name, found, limits, host, port)
