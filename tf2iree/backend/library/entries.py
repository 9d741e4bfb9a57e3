"""The functions that a library's user calls. They check and copy the arguments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from iree.compiler import ir

from tf2iree.backend.library.emitter import Emitter, Unit, buffer_type, integer_type, pointer_type
from tf2iree.backend.library.interface import Entry, Field
from tf2iree.mlir.predicates import CmpIPredicate
from tf2iree.support.dtypes import dtype_named


class EntryPoint(Emitter):
    """Takes the context, the inputs and the results if there are any, and where a message goes."""

    def __init__(self, unit: Unit, entry: Entry, result_cells: range) -> None:
        count = 2 + bool(entry.inputs) + bool(entry.results)
        super().__init__(unit, f"public.{entry.name}", [pointer_type()] * count, [integer_type(32)])
        self._entry, self._result_cells, self._context = entry, result_cells, self.arguments[0]
        self._copies = self.on_stack(buffer_type(), len(entry.inputs))
        self.call("make_places", self._copies, len(entry.inputs))
        self._exit = self.new_block(pointer_type())

    def emit(self) -> None:
        for pointer in self.arguments[:-1]:
            self._require(self._negated(self.call("is_null", pointer)), "missing_pointer")
        inputs = self._fields(self.arguments[1], self._entry.inputs)
        shapes = [self._copy(number, *each) for number, each in enumerate(inputs)]
        self.jump("cf.br", [self._run(shapes)], [self._exit])
        self.block = self._exit
        self.call("clear_all", self._context, self._copies, len(self._entry.inputs))
        status = self.call("report", *self._exit.arguments, self.arguments[-1])
        self.create("func.return", [status])

    def _copy(self, number: int, field: Field, data_place: ir.Value, shape: ir.Value) -> ir.Value:
        """A copy is aligned, and may have been a result of the last call."""
        size, name = self.integer(dtype_named(field.held.dtype).itemsize), field.name
        for axis, wanted in enumerate(field.held.shape or ()):
            given = self.load(self.element(shape, integer_type(), axis), integer_type())
            size = self.call("scale_size", size, given)
            if wanted is not None:
                failure = self.unit.failure(f"{name} must be {field.type}")
                self._require(self.compare(CmpIPredicate.eq, given, wanted), failure)
        failure = self.unit.failure(f"{name} has a size that is negative or too large")
        self._require(self.compare(CmpIPredicate.sge, size, 0), failure)
        data, is_empty = (
            self.load(data_place, pointer_type()),
            self.compare(CmpIPredicate.eq, size, 0),
        )
        has_data = self._negated(self.call("is_null", data))
        is_given = self.create("arith.ori", [has_data, is_empty], is_empty.type)
        self._require(is_given, self.unit.failure(f"{name} has no data"))
        place = self.element(self._copies, buffer_type(), number)
        self._require(self.call("allocate", self._context, place, size), "out_of_memory")
        self.call("copy", self.call("address", self.load(place, buffer_type()), 0), data, size)
        return shape

    def _run(self, shapes: Sequence[ir.Value]) -> ir.Value:
        """Calls the body, which takes over the copies. Gives its failure."""
        context, cells = self._context, self._result_cells
        self.call("clear_all", context, self.call("cell", context, cells.start), len(cells))
        results = list(self._fields(self.arguments[-2], self._entry.results))
        places = [self.call("cell", context, cell) for cell in cells[: len(results)]]
        operands = [
            each for place, row in zip(places, results, strict=True) for each in (place, row[2])
        ]
        for number, shape in enumerate(shapes):
            copy = self.load(self.element(self._copies, buffer_type(), number), buffer_type())
            operands += [copy, shape]
        self.call("make_places", self._copies, len(shapes))
        mode = self.call("flush_subnormals")
        failure = self.call(f"body.{self._entry.symbol}", context, *operands)
        self.call("restore_float_mode", mode)
        self.leave_unless(self.call("is_null", failure), self._exit, failure)
        for place, (_, data_place, _) in zip(places, results, strict=True):
            self.store(data_place, self.call("address", self.load(place, buffer_type()), 0))
        return failure

    def _fields(
        self, record: ir.Value, fields: Sequence[Field]
    ) -> Iterator[tuple[Field, ir.Value, ir.Value]]:
        """Gives each with the addresses of its pointer and of its sizes."""
        word = 0
        for field in fields:
            pointer, sizes = (self.element(record, integer_type(), word + n) for n in (0, 1))
            yield field, pointer, sizes
            word += 1 + len(field.held.shape or ())

    def _require(self, condition: ir.Value, failure: str) -> None:
        self.leave_unless(condition, self._exit, self.address_of(failure))

    def _negated(self, condition: ir.Value) -> ir.Value:
        return self.compare(CmpIPredicate.eq, condition, self.zero(condition.type))
