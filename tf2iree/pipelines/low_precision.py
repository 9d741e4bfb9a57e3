"""The passes that `weights=` and `precision=` add to a pipeline."""

from __future__ import annotations

import typing
from dataclasses import dataclass, replace
from typing import Literal

from tf2iree.errors import InvalidValueError
from tf2iree.framework.manager import PassManager
from tf2iree.passes.cpu.kernels.isa import INTEGERS, ISAS
from tf2iree.passes.cpu.select_cpu_kernels import SelectCpuKernels
from tf2iree.passes.optimize.compress_weights import CompressWeights
from tf2iree.passes.optimize.quantization.rounding import Format
from tf2iree.passes.optimize.quantize_activations import QuantizeActivations
from tf2iree.support.spelling import did_you_mean

_FIRST_OF_THE_KERNELS = ("expand-plugin-ops", "select-cpu-kernels", "nn-expand-to-linalg")


@dataclass(frozen=True)
class LowPrecision:
    weights: str | None = None
    precision: str | None = None
    keep: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_choice("weights", self.weights, typing.get_args(Format))
        _check_choice("precision", self.precision, ("int8", "bfloat16"))
        if self.is_asked_for and self.precision not in (None, "float32", self._format):
            raise InvalidValueError(
                f"the precision {self.precision} needs weights of {self.precision}, not "
                f"{self.weights}; give one of the two options"
            )
        if self.keep and not self.is_asked_for:
            raise InvalidValueError("layers can be kept in float32 only with weights or precision")

    @property
    def is_asked_for(self) -> bool:
        return not {self.weights, self.precision} <= {None, "float32"}

    def add_passes(self, manager: PassManager) -> None:
        """Activations are rounded only where kernels multiply codes, and so gain by it."""
        if not self.is_asked_for:
            return
        place = next((each.name for each in manager if each.name in _FIRST_OF_THE_KERNELS), None)
        if place is None:
            raise InvalidValueError("weights and precision need a pipeline that lowers nn ops")
        kernels = next((each for each in manager if isinstance(each, SelectCpuKernels)), None)
        codes = {"int8": INTEGERS, "bfloat16": ("bfloat16",)}.get(self.precision or "", ())
        isa = kernels and ISAS[kernels.isa].with_dots(kernels.features)
        dot = isa and isa.dot_for(*codes)
        compress = CompressWeights(typing.cast(Format, self._format), self.keep)
        if kernels and isa and dot:
            # Without VNNI, codes are twice as fast as floats, and Winograd's method nearly thrice.
            spared = kernels.isa if kernels.winograd and dot.saturates else None
            format = typing.cast(Literal["int8", "bfloat16"], self.precision)
            fine = isa.dot_for("int16") is not None
            manager.insert_before(place, QuantizeActivations(format, self.keep, None, fine, spared))
            compress = replace(compress, fit_pairs=dot.saturates)
        elif kernels:  # Its transformed weights would be large in memory.
            manager.configure(kernels.name, winograd=False)
        manager.insert_before(place, compress)

    @property
    def _format(self) -> str | None:
        return self.weights or self.precision


def _check_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value is not None and (not isinstance(value, str) or value not in ("float32", *choices)):
        hint = did_you_mean(str(value), choices, cutoff=0.8) or f"; give {', '.join(choices)}"
        raise InvalidValueError(f"{option} cannot be {value!r}{hint}")
