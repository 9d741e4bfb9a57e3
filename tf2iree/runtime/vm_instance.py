"""A `.vmfb` that has started: one context of IREE's VM, on a device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

from numpy.typing import NDArray

from tf2iree.artifact.description import TensorType
from tf2iree.errors import Error, InvalidValueError, OutOfMemoryError
from tf2iree.runtime.bindings import FAILURES, iree, is_out_of_memory, reason
from tf2iree.runtime.devices import Device, Gpu
from tf2iree.runtime.program import Instance, Program
from tf2iree.runtime.spare_buffers import QUICK_CALL_SECONDS
from tf2iree.support.dtypes import dtype_named

_ELEMENT_TYPES = {
    "bool": "BOOL_8",
    "bfloat16": "BFLOAT_16",
    **{f"int{bits}": f"INT_{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"UINT_{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"FLOAT_{bits}" for bits in (16, 32, 64)},
    **{f"complex{bits}": f"COMPLEX_{bits}" for bits in (64, 128)},
}


class Modules(NamedTuple):
    vm: Any
    """IREE's `VmInstance`."""
    own: Any
    imported: Sequence[Any]


class VmInstance(Instance):
    def __init__(
        self, program: Program, modules: Modules, devices: Callable[[int], Device], lane: int = 0
    ) -> None:
        self._device = device = devices(lane)
        self._program, self._modules, self._devices = program, modules, devices
        self.can_overlap = not isinstance(device, Gpu)
        self._functions = [
            (
                modules.own.lookup_function(symbol),
                list(enumerate(map(_element_type, each.inputs.values()))),
                [dtype_named(_numeric(x)) for x in each.results.values()],
            )
            for symbol, each, _ in program.exports
        ]
        device.make_current()
        try:
            hal = iree.create_hal_module(modules.vm, device.hal)
            self._context = iree.VmContext(modules.vm, [hal, *modules.imported, modules.own])
        except FAILURES as error:
            raise self._failure_to_start(error) from None
        device.spare_buffers.skip_growth()

    def __del__(self) -> None:
        if hasattr(self, "_device") and not self._device.is_lost_in_fork:
            self._device.make_current()
            self._context = None  # First, because the variables' buffers become spare ones.
            self._device.spare_buffers.free()
        self._context = None

    def fresh(self, lane: int) -> Instance:
        self._check_alive()
        return VmInstance(self._program, self._modules, self._devices, lane)

    def expect_new_sizes(self) -> None:
        self._check_alive()
        self._device.make_current()
        self._device.spare_buffers.free()

    def call(self, number: int, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        device, called = self._device, self._functions[number]
        function, element_types, result_dtypes = called
        if device.is_lost_in_fork:
            self._check_alive()
        device.make_current()
        inputs, outputs = iree.VmVariantList(len(arrays)), iree.VmVariantList(len(result_dtypes))
        start = perf_counter()
        try:
            for index, element_type in element_types:
                inputs.push_ref(device.upload(arrays[index], element_type))
            self._context.invoke(function, inputs, outputs)
            views = [outputs.get_as_object(n, iree.HalBufferView) for n in range(len(outputs))]
            return device.download(views, result_dtypes)
        except (*FAILURES, MemoryError) as error:
            raise self._failure(number, error, has_run=len(outputs) > 0) from None
        finally:
            if perf_counter() - start > QUICK_CALL_SECONDS:
                device.spare_buffers.count_call(called)

    def _check_alive(self) -> None:
        if self._device.is_lost_in_fork:
            raise InvalidValueError(
                "the model was loaded before this process forked, and its threads did not follow; "
                "load it after the fork, or with threads=1"
            )

    def _failure_to_start(self, error: Exception) -> Error:
        label, built = self._program.label, self._program.target
        if is_out_of_memory(error):
            return OutOfMemoryError(f"{label} does not fit in memory: {reason(error)}")
        hint = f"IREE {built.iree_release} compiled it" if built else "try another device="
        return InvalidValueError(f"{label} cannot start on this device ({hint}): {reason(error)}")

    def _failure(self, number: int, error: Exception, *, has_run: bool) -> Error:
        name = self._program.exports[number].description.name
        if not is_out_of_memory(error):
            return InvalidValueError(f"{name!r} failed: {reason(error)}")
        self._device.spare_buffers.free()
        return OutOfMemoryError.of_call(name, reason(error), has_run=has_run)


def _numeric(type_: TensorType) -> str:
    if (dtype := type_.as_held().dtype) not in _ELEMENT_TYPES:
        raise InvalidValueError(f"the artifact names an unknown dtype, {dtype!r}")
    return dtype


def _element_type(type_: TensorType) -> int:
    return int(getattr(iree.HalElementType, _ELEMENT_TYPES[_numeric(type_)]))
