"""`tf2iree devices`: what models can run on here."""

from __future__ import annotations

from tf2iree.errors import Error
from tf2iree.support.spelling import counted, printable


def devices() -> None:
    """Lists the devices that models can run on here.

    \b
    Example:
      tf2iree devices
    """
    from tf2iree.runtime.cores import core_count
    from tf2iree.runtime.devices import GPU_KINDS, gpu_names
    from tf2iree.runtime.processor import architecture

    rows = [("cpu", f"{architecture()}, {counted(core_count(), 'core')}")]
    for kind in GPU_KINDS:
        try:
            found = [(f"{kind}:{index}", name) for index, name in enumerate(gpu_names(kind))]
            rows += found or [(f"no {kind}", "its driver finds no device")]
        except Error as error:
            rows.append((f"no {kind}", str(error)))
    for device, text in rows:
        print(f"{device:10} {printable(text)}")
