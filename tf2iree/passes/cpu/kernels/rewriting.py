"""Putting a kernel in the place of the ops that it computes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from iree.compiler import ir

from tf2iree.arrays import Size
from tf2iree.ir import Rewriter
from tf2iree.ir.analysis.fusion import epilogue
from tf2iree.ir.analysis.groups import Group
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.activations import Encoder, storage_dtype
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.formulas import Evaluator, is_long
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.operands import Sink
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector


class Epilogue:
    """Takes a heavy op's vectors through the element-wise ops after it, and stores them.

    If the result is quantized next, it stores the codes too, or only those.
    """

    def __init__(self, kernel: Kernel, group: Group, *, keeps_floats: bool) -> None:
        self._kernel, self._group, self._evaluator = kernel, group, Evaluator(kernel, group)
        self._root, self._width = next(iter(group.widths.items()))
        shape, self._encoder = group.rewriter.shape(group.result), _encoder_of(group, kernel.isa)
        is_only_encoded = self._encoder and len(group.rewriter.users(group.result)) == 1
        self._floats = None if is_only_encoded and not keeps_floats else kernel.output(shape)
        self._codes = self._encoder and kernel.output(shape, storage_dtype(self._encoder.dot))
        self.sink = Sink(self, is_long(group) or self._encoder is not None, self._prefetch)

    @property
    def output(self) -> Pointer:
        assert self._floats is not None
        return self._floats

    def __call__(self, row: Size, column: Size, lanes: Lanes, vector: Vector) -> None:
        given, offset = {self._root: lambda *_: vector}, row * self._width + column
        result = self._evaluator.evaluate(self._group.result, row, column, lanes, given)
        if self._floats:
            (self._floats + offset).store(result, lanes)
        if self._encoder and self._codes:
            self._encoder.store(self._kernel, self._codes + offset, column, lanes, result)

    def replace_ops(self) -> None:
        """Once the kernel has ended, puts its results in the place of the group's."""
        kernel, rewriter = self._kernel, self._group.rewriter
        if self._encoder and self._codes:
            activations = self._encoder.activations(kernel.result_at(self._codes))
            rewriter.replace(self._encoder.op, activations.as_floats())
        if self._floats:
            rewriter.replace(self._group.result, kernel.result_at(self._floats), reshapes=True)

    def _prefetch(self, row: Size, columns: Sequence[Size]) -> None:
        """Asks for the lines that these columns will be stored to, and read from."""
        outputs = [each + row * self._width for each in (self._floats, self._codes) if each]
        for start in (*outputs, *self._evaluator.streams(row)):
            for column in columns[:: 4 // start.dtype.itemsize or 1]:
                (start + column).prefetch()


def _encoder_of(group: Group, isa: Isa) -> Encoder | None:
    rewriter, block = group.rewriter, group.result.owner.operation.block
    has_channels = rewriter.shape(group.result)[-1:] == (next(iter(group.widths.values())),)
    for op in rewriter.users(group.result):
        is_near = rewriter.is_original(op) and op.block == block and op.operands[0] == group.result
        encoder = Encoder.of(op, rewriter, isa) if is_near else None
        if encoder and has_channels and (encoder.gains is None or encoder.gains.is_constant):
            return encoder
    return None


class FusedKernel(Kernel):
    """One that computes the result of a group."""

    def __init__(self, name: str, isa: Isa, group: Group) -> None:
        super().__init__(name.replace("?", "D"), isa)
        self._group = group
        self._epilogue: Epilogue | None = None

    def epilogue(self, *, keeps_floats: bool = False) -> Epilogue:
        self._epilogue = Epilogue(self, self._group, keeps_floats=keeps_floats)
        return self._epilogue

    def replace_ops(self) -> None:
        if self._epilogue:
            self._epilogue.replace_ops()
        else:
            self._group.rewriter.replace(self._group.result, self.results[0], reshapes=True)


def fused(
    rewriter: Rewriter, op: ir.Operation, width: Size, name: str, isa: Isa
) -> AbstractContextManager[FusedKernel]:
    """A kernel for an op whose rows are `width` wide, and for the element-wise ops after it."""
    return replacing(epilogue(rewriter, op.result, width), op, name, isa)


@contextmanager
def replacing(group: Group, op: ir.Operation, name: str, isa: Isa) -> Iterator[FusedKernel]:
    """A kernel that gives the group's result. It has the location of `op`, its layer's name."""
    with group.rewriter.before(ops.producer(group.result), op.location):
        kernel = FusedKernel(name, isa, group)
        yield kernel
        kernel.replace_ops()
