"""One instance of a module on a device: its variables, and calls on flat lists of arrays."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from time import perf_counter
from typing import Any, NoReturn

from numpy.typing import NDArray

from tf2iree.artifact.description import FunctionDescription, TensorType
from tf2iree.errors import Error, InvalidTypeError, InvalidValueError, OutOfMemoryError
from tf2iree.runtime.bindings import FAILURES, iree, is_out_of_memory, reason
from tf2iree.runtime.devices import Device
from tf2iree.runtime.images import with_pixels
from tf2iree.runtime.spare_buffers import QUICK_CALL_SECONDS
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.support import packed_strings
from tf2iree.support.dtypes import dtype_named

_ELEMENT_TYPES = {
    "bool": "BOOL_8",
    "bfloat16": "BFLOAT_16",
    **{f"int{bits}": f"INT_{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"UINT_{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"FLOAT_{bits}" for bits in (16, 32, 64)},
    **{f"complex{bits}": f"COMPLEX_{bits}" for bits in (64, 128)},
}


class Session:
    def __init__(self, vmfb: Vmfb, device: Device) -> None:
        self.device = device
        self.lock = threading.RLock()
        """A context runs one call at a time. Holding it makes several calls one step."""
        self._vmfb = vmfb
        self.reset()

    def reset(self) -> None:
        """Starts again, with every global at its initial value."""
        vmfb = self._vmfb
        self.check_alive()
        with self.lock:
            try:
                hal = iree.create_hal_module(vmfb.instance, self.device.hal)
                modules = [hal, *vmfb.parameter_modules, vmfb.module]
                self.context = iree.VmContext(vmfb.instance, modules)
            except FAILURES as error:
                if is_out_of_memory(error):
                    raise OutOfMemoryError(
                        f"{vmfb.label} does not fit in memory: {reason(error)}"
                    ) from None
                built = vmfb.target
                hint = f"IREE {built.iree_release} compiled it" if built else "try another device="
                raise InvalidValueError(
                    f"{vmfb.label} cannot start on this device ({hint}): {reason(error)}"
                ) from None
        self.device.spare_buffers.skip_growth()

    def __del__(self) -> None:
        self.context = None  # First, because the variables' buffers become spare ones.
        if not self.device.is_lost_in_fork:
            self.device.spare_buffers.free()

    def __reduce__(self) -> NoReturn:
        raise InvalidTypeError(
            "a loaded model cannot be pickled or copied; load its artifact again, and carry the "
            "state over with model.variables.save and restore"
        )

    def check_alive(self) -> None:
        if self.device.is_lost_in_fork:
            raise InvalidValueError(
                "the model was loaded before this process forked, and its threads did not follow; "
                "load it after the fork, or with threads=1"
            )


class FlatFunction:
    """One function of the module. It takes arrays that already have the right types."""

    def __init__(self, session: Session, function: Any, description: FunctionDescription) -> None:
        self.description = description
        self._session = session
        self._function = function
        self._element_types = list(enumerate(map(_element_type, description.inputs.values())))
        result_dtypes = (dtype_named(_numeric(each)) for each in description.results.values())
        self._result_dtypes = list(enumerate(result_dtypes))
        self._shapes: list[tuple[int, ...]] | None = None

    def prepare(self, arrays: Sequence[NDArray[Any]]) -> None:
        """Frees the device's spare buffers when sizes change, since they would no longer fit."""
        shapes, earlier = [array.shape for array in arrays], self._shapes
        self._shapes = shapes
        if earlier not in (None, shapes):
            self._session.device.spare_buffers.free()

    def __call__(self, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        session = self._session
        device = session.device
        if device.is_lost_in_fork:
            session.check_alive()
        inputs, outputs = (
            iree.VmVariantList(len(arrays)),
            iree.VmVariantList(len(self._result_dtypes)),
        )
        results: list[NDArray[Any]] = []
        start = perf_counter()
        try:
            for index, element_type in self._element_types:
                inputs.push_ref(device.upload(arrays[index], element_type))
            with session.lock:  # Until the results are read: one may be a variable's own buffer.
                session.context.invoke(self._function, inputs, outputs)
                for index, dtype in self._result_dtypes:
                    view = outputs.get_as_object(index, iree.HalBufferView)
                    results.append(device.download(view, dtype))
        except (*FAILURES, MemoryError) as error:
            raise self._failure(error, has_run=len(outputs) > 0) from None
        finally:
            if perf_counter() - start > QUICK_CALL_SECONDS:
                device.spare_buffers.count_call(self)
        return results

    def _failure(self, error: Exception, *, has_run: bool) -> Error:
        name = self.description.name
        if not is_out_of_memory(error):
            return InvalidValueError(f"{name!r} failed: {reason(error)}")
        self._session.device.spare_buffers.free()
        when = " for its results, after it had made its updates" if has_run else ""
        return OutOfMemoryError(
            f"{name!r} ran out of memory{when} ({reason(error)}); pass smaller inputs, and check "
            "any value that sets a size"
        )


class StringFunction(FlatFunction):
    """A function that takes or gives strings, which it packs and unpacks."""

    def __call__(self, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        packed = packed_arguments(self.description, arrays)
        pairs = zip(super().__call__(packed), self.description.results.values(), strict=True)
        # Indexing with nothing makes plain `bytes` of a scalar, as TensorFlow does.
        return [
            packed_strings.unpack(x)[()] if type_.dtype == "string" else x for x, type_ in pairs
        ]


def packed_arguments(
    description: FunctionDescription, arrays: Sequence[NDArray[Any]]
) -> list[NDArray[Any]]:
    """Gives the arrays that the compiled function takes."""
    packed = [packed_strings.pack(each) if each.dtype == object else each for each in arrays]
    for position in description.image_inputs:
        packed[position] = with_pixels(packed[position])
    return packed


def flat_function(
    session: Session, function: Any, description: FunctionDescription
) -> FlatFunction:
    types = (*description.inputs.values(), *description.results.values())
    kind = StringFunction if any(each.dtype == "string" for each in types) else FlatFunction
    return kind(session, function, description)


def _numeric(type_: TensorType) -> str:
    if type_.dtype == "string":
        return "uint8"
    if type_.dtype not in _ELEMENT_TYPES:
        raise InvalidValueError(f"the artifact names an unknown dtype, {type_.dtype!r}")
    return type_.dtype


def _element_type(type_: TensorType) -> int:
    return int(getattr(iree.HalElementType, _ELEMENT_TYPES[_numeric(type_)]))
