"""A model's serving function and a call of it, for the benchmarks of deployment."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import tf2iree
from tf2iree.runtime.calls import Call, select_function
from tf2iree.tf_bridge.sources import describe_model
from tf2iree.tools.benchmarking import timing


class Serving:
    def __init__(self, model: Path, batch: int = 1) -> None:
        self.model = model
        traces = select_function(describe_model(model).functions, None)
        self.call: Call = timing.sample_call(traces, batch, {})

    def compile(self, target: str = "cpu", **options: Any) -> Any:
        names = [self.call.function.name]
        return tf2iree.compile(self.model, target, exported_names=names, **options)
