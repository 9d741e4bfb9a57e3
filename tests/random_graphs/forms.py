"""The ways in which a batch of graphs is compiled and loaded."""

import contextlib
from dataclasses import dataclass, field
from unittest import mock

import tf2iree
from tf2iree.passes.cpu.kernels.isa import DOTS
from tf2iree.runtime import devices


@dataclass(frozen=True)
class Form:
    name: str
    options: dict = field(default_factory=dict)
    """Those of `tf2iree.compile`."""
    threads: tuple = (None,)


def tuned(isa, threads=(1, 3)):
    """The default pipeline, with the tiles of any processor: each kind compiles for every CPU."""
    features = [dot.feature for dot in DOTS]
    pipeline = tf2iree.PassManager("tf-to-iree")
    pipeline.configure("select-cpu-kernels", isa=isa, features=features, emulate=True)
    return Form(f"tuned for {isa}", {"pipeline": pipeline}, threads)


def plain():
    """No fold and no kernel."""
    pipeline = (
        tf2iree.PassManager("tf-to-iree").remove("select-cpu-kernels").remove("plan-cpu-buffers")
    )
    pipeline.remove("widen-half-floats").remove("find-quantized-layers")
    for step in tf2iree.PassManager("optimize"):
        pipeline.remove(step.name)
    return Form("plain", {"pipeline": pipeline}, (1,))


@contextlib.contextmanager
def garbage_in_new_memory():
    """Models that load meanwhile get buffers of -4e8, so that a stale read shows.

    On several threads, IREE takes its own temporaries from elsewhere, and they stay zero.
    """
    with mock.patch.multiple(devices, CACHING_ALLOCATOR="debug", _open={}):
        yield
