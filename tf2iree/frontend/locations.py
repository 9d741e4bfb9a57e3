"""Each op's location: its node's name, and the Python line where the model has debug info."""

from __future__ import annotations

import contextlib
from pathlib import Path

from google.protobuf.message import DecodeError
from iree.compiler import ir

from tf2iree.frontend import schema


class Locations:
    def __init__(self, model_folder: Path) -> None:
        self.function = ""
        """The function whose nodes are being written."""
        self._info = schema.message("GraphDebugInfo")()
        path = model_folder / "debug" / "saved_model_debug_info.pb"
        with contextlib.suppress(OSError, DecodeError):  # The model is whole without it.
            self._info = schema.message("GraphDebugInfo").FromString(path.read_bytes())

    def __call__(self, node: str) -> ir.Location:
        source = self._source(f"{node}@{self.function}") if self._info.files else None
        return ir.Location.name(node, source)

    def _source(self, key: str) -> ir.Location | None:
        """The innermost frame that is the user's and not a library's."""
        info = self._info
        if key not in info.name_to_trace_id:
            return None
        trace = info.traces_by_id[info.name_to_trace_id[key]]
        for frame in (info.frames_by_id[each] for each in reversed(trace.frame_id)):
            if "-packages" not in (file := info.files[frame.file_index]):
                return ir.Location.file(file, frame.line, 0)
        return None
