"""`Array`: a tensor as a rule sees it. Its operators emit MLIR, or fold at compile time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np
from iree.compiler import ir
from numpy.typing import DTypeLike, NDArray

from tf2iree.arrays import dtypes, forward, sizes
from tf2iree.arrays.symbolic import Shape, Size, Symbolic
from tf2iree.errors import InvalidValueError
from tf2iree.mlir.types import DType

MOST_TRACKED = 64
"""Integer arrays up to this size may hold symbolic sizes, and so stay on the host."""


def _operator(name: str, *, is_reflected: bool = False) -> Callable[[Array, Operand], Array]:
    def apply(x: Array, y: Operand) -> Array:
        return forward.call(name, y, x) if is_reflected else forward.call(name, x, y)

    return apply


def _both_ways(name: str) -> tuple[Callable[[Array, Operand], Array], ...]:
    return _operator(name), _operator(name, is_reflected=True)


class Array:
    """An immutable tensor with a known dtype and rank. Rules get arrays from functions such as
    `constant` and `tabulate`, and do not call this class."""

    __slots__ = ("_known", "_value", "dtype", "shape")
    __array_ufunc__ = None  # NumPy's values then leave their operators to ours.

    def __init__(
        self,
        dtype: DType,
        shape: Shape,
        known: NDArray[Any] | None = None,
        value: ir.Value | None = None,
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self._known = known
        """The elements, if they are constants, or sizes in an array of objects."""
        self._value = value
        """Or else a signless tensor; in a kernel, a scalar. An `index` passes as `int64`."""

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> Size:
        """The number of elements."""
        return sizes.product(self.shape)

    @property
    def kind(self) -> str:
        """`b` for bool, `i` and `u` for integers, `f` for every float and `c` for complex."""
        return dtypes.kind(self.dtype)

    @property
    def is_constant(self) -> bool:
        """Whether the elements are known at compile time."""
        return self._known is not None and self._known.dtype != object

    def as_numpy(self) -> NDArray[Any]:
        """The elements. Like the other `as_` methods, it refuses the op where it cannot answer."""
        if self._known is None or not self.is_constant:
            raise InvalidValueError("needs a constant for an operand that is computed at run time")
        return self._known

    def as_ints(self) -> tuple[int, ...]:
        """Gives the elements of a constant, flat, as integers."""
        return tuple(int(item) for item in self.as_numpy().flat)

    def as_int(self) -> int:
        """Gives the one element of a constant, as an integer."""
        return int(self.as_numpy().item())

    def as_sizes(self) -> Shape:
        """The elements as sizes. If they depend on data, the host waits for the device."""
        return forward.call("read_sizes", self)

    def as_size(self) -> Size:
        """Gives the one element, as a size."""
        (size,) = self.as_sizes()
        return size

    def astype(self, dtype: DTypeLike) -> Array:
        """Converts to another dtype, as `cast` does."""
        return forward.call("cast", self, dtype)

    def reshape(self, *shape: Size) -> Array:
        """Gives the same elements in another shape."""
        return forward.call("reshape", self, shape)

    def transpose(self, *axes: int) -> Array:
        """Puts the axes in this order."""
        return forward.call("transpose", self, axes)

    def __getitem__(self, key: Any) -> Array:
        return forward.call("subscript", self, key if isinstance(key, tuple) else (key,))

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(self.shape[0]))

    def __bool__(self) -> bool:
        return bool(self.as_numpy())

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"

    def __hash__(self) -> int:
        return id(self)

    def __neg__(self) -> Array:
        return forward.call("negative", self)

    def __abs__(self) -> Array:
        return forward.call("absolute", self)

    def __invert__(self) -> Array:
        return forward.call("invert", self)

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("subtract")
    __mul__, __rmul__ = _both_ways("multiply")
    __truediv__, __rtruediv__ = _both_ways("divide")
    __floordiv__, __rfloordiv__ = _both_ways("floor_divide")
    __mod__, __rmod__ = _both_ways("remainder")
    __and__, __rand__ = _both_ways("bitwise_and")
    __or__, __ror__ = _both_ways("bitwise_or")
    __xor__, __rxor__ = _both_ways("bitwise_xor")
    __lshift__, __rlshift__ = _both_ways("left_shift")
    __rshift__, __rrshift__ = _both_ways("right_shift")
    __lt__, __gt__ = _both_ways("less")
    __le__, __ge__ = _both_ways("less_equal")
    __eq__ = _operator("equal")  # type: ignore[assignment]
    __ne__ = _operator("not_equal")  # type: ignore[assignment]


Operand: TypeAlias = "Array | Symbolic | complex | np.generic | NDArray[Any]"
"""Python numbers and sizes take the dtype of the array that they meet."""


def constant(values: Any, dtype: DTypeLike | None = None) -> Array:
    """Makes an array of known values. Python floats are `float32`, and integers `int64`."""
    with np.errstate(all="ignore"):
        known = np.asarray(values, dtype)
    if dtype is None and known.dtype == np.float64 and not hasattr(values, "dtype"):
        known = known.astype(np.float32)
    return Array(known.dtype, known.shape, known)


def from_sizes(items: Size | Sequence[Size] | NDArray[Any], dtype: DTypeLike = np.int64) -> Array:
    """Makes an integer or boolean array of sizes, which the host tracks one by one."""
    known = np.asarray(items, object)
    if any(isinstance(item, Symbolic) for item in known.flat):
        return Array(np.dtype(dtype), known.shape, known)
    wrapped = [int(item) % 2**64 for item in known.flat]
    return constant(np.array(wrapped, np.uint64).astype(dtype).reshape(known.shape))


def asarray(x: Operand, dtype: DTypeLike | None = None) -> Array:
    """Gives an array as it is, and a number or a size as an array of `dtype`."""
    if isinstance(x, Array):
        return x
    if isinstance(x, ir.Value):
        refuse("a value of MLIR is no array; wrap it with rewriter.array or from_value")
    if isinstance(x, Symbolic):
        return from_sizes(x) if dtype is None else from_sizes(x).astype(dtype)
    if dtype is not None and np.dtype(dtype).kind in "iub" and isinstance(x, float):
        refuse(f"{x} is not of dtype {np.dtype(dtype)}")
    return constant(x, dtype)


def is_known(x: Array) -> bool:
    """Whether each element is a constant or a size, so that reading it waits for no device."""
    return x._known is not None


def is_tracked(x: Array) -> bool:
    """Whether the array is known, and so small that the host can work on it element by element."""
    return x._known is not None and x._known.size <= MOST_TRACKED


def rearranged(move: Callable[..., Any], *operands: Array) -> Array | None:
    """Applies a NumPy function that only moves elements, if all of them are known."""
    knowns = [x._known for x in operands if x._known is not None]
    if len(knowns) < len(operands):
        return None
    if all(x.is_constant for x in operands):
        return constant(move(*knowns), operands[0].dtype)
    moved = np.asarray(move(*(known.astype(object) for known in knowns)), object)
    return from_sizes(moved, operands[0].dtype) if moved.size <= MOST_TRACKED else None


def refuse(reason: str) -> NoReturn:
    """Gives up on the op that is being lowered. The reason is shown beside its name."""
    raise InvalidValueError(reason)


def normalize_axis(axis: int, rank: int) -> int:
    """Gives the axis, counted from the front. One out of range refuses the op."""
    if not -rank <= axis < rank:
        refuse(f"axis {axis} is out of range for rank {rank}")
    return axis % rank
