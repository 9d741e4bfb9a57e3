"""How the points of a kernel's grid are dealt out to threads.

IREE hands a thread eight workgroups at a time once there are eight for each thread, so a few dozen
would be shared unevenly. Those are merged into seven for each thread, which go out one by one.
"""

from __future__ import annotations

from collections.abc import Iterator

from iree.compiler import ir

from tf2iree.arrays import Size, sizes, symbolic
from tf2iree.arrays.size_values import index_value
from tf2iree.mlir.device import worker_count
from tf2iree.mlir.executables import Executable
from tf2iree.passes.cpu.kernels.loops import loop

_HANDFUL = 8
_TURNS = _HANDFUL - 1


def workgroup_count(points: Size) -> Size:
    """Gives the number of workgroups, on the host."""
    if _are_few(points):
        return points
    merged = _TURNS * symbolic.of_value(worker_count(), low=1)
    return sizes.where(points >= _HANDFUL * merged, points, sizes.minimum(points, merged))


def points_of(workgroup: ir.Value, points: Size) -> Iterator[Size]:
    """In the kernel: loops over the workgroup's points."""
    last = symbolic.bounds(points)[1] - 1
    if _are_few(points):
        yield symbolic.of_value(workgroup, 0, last) if last else 0
        return
    number = symbolic.of_value(workgroup, low=0)
    count = symbolic.of_value(Executable.workgroup("count"), low=1)
    for point in loop(number * points // count, (number + 1) * points // count):
        yield symbolic.of_value(index_value(point), 0, last)


def _are_few(points: Size) -> bool:
    return symbolic.bounds(points)[1] < 2 * _HANDFUL
