"""The attributes that TensorFlow puts on a `FunctionDef`. In `tf` IR, each is `tf.<name>`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from tf2iree.errors import InvalidValueError

API_IMPLEMENTS = "api_implements"
"""An interface that several functions implement, each for its own kind of device."""
API_PREFERRED_DEVICE = "api_preferred_device"
"""That kind of device. Calls go to the implementation for the CPU, which is portable."""
IMPLEMENTS = "_implements"
"""What the function computes. A rule registered under that name replaces it."""
INPUT_SHAPES = "_input_shapes"
"""The shape of each argument, which refines its type."""
NO_INLINE = "_noinline"
"""The function stays a function, where that gives the same result."""

BACKWARD_FUNCTION = "backward_function_name"
DISABLE_ACD = "_disable_acd"
DISABLE_CALL_SHAPE_INFERENCE = "_disable_call_shape_inference"
DISABLE_SUMMARIES_AT_RUNTIME = "disable_summaries_at_runtime"
EAGER_RUNTIME_CONSTRUCTION_CONTEXT = "_construction_context"
FORWARD_FUNCTION = "forward_function_name"
GO_BACKWARDS = "go_backwards"
INTS_ON_DEVICE = "experimental_ints_on_device"
ORIGINAL_FUNCTION_NAME = "_original_func_name"
OUTPUTS_ON_OP_DEVICE = "_OutputsOnOpDevice"
QUANTIZED_COMPOSITE_FUNCTION = "tf_quant.composite_function"
QUANTIZED_OPS = "tf_quant.quantized_ops"
RUNS_AT_MOST_ONCE = "function_runs_at_most_once"
RUNTIME_CONSTANT_OPTIMIZATION = "runtime_constant_optimization"
SHARED_RENDEZVOUS = "shared_rendezvous"
TF_DATA_FUNCTION = "_tf_data_function"
TFTRT_ALLOW_BUILD_AT_RUNTIME = "_tftrt_allow_build_at_runtime"
TFTRT_CONVERT_FUNCTION = "_tftrt_convert_function"
TFTRT_IS_DYN_OP = "_tftrt_is_dyn_op"
TFTRT_LOGGER = "_tftrt_trt_logger_name"
TFTRT_MAX_BATCH_SIZE = "_tftrt_max_batch_size"
TFTRT_MAX_CACHED_ENGINES = "_tftrt_max_cached_engines"
TFTRT_MAX_WORKSPACE_SIZE = "_tftrt_max_workspace_size_bytes"
TFTRT_MIN_SEGMENT_SIZE = "_tftrt_minimum_segment_size"
TFTRT_PRECISION_MODE = "_tftrt_precision_mode"
TFTRT_PROFILE_STRATEGY = "_tftrt_profile_strategy"
TFTRT_USE_CALIBRATION = "_tftrt_use_calibration"
TFTRT_USE_IMPLICIT_BATCH = "_tftrt_use_implicit_batch"
TIME_MAJOR = "time_major"
XLA_COMPILE = "_XlaMustCompile"
XLA_COMPILE_OPTIONAL = "_XlaCompile"
XLA_SCOPE = "_XlaScope"
XLA_SEPARATE_COMPILED_GRADIENTS = "_XlaSeparateCompiledGradients"

POLYMORPHIC_FUNCTION_ALLOWLIST = frozenset(
    {API_IMPLEMENTS, API_PREFERRED_DEVICE, IMPLEMENTS, NO_INLINE, GO_BACKWARDS, TIME_MAJOR}
    | {DISABLE_ACD, DISABLE_SUMMARIES_AT_RUNTIME, INTS_ON_DEVICE, OUTPUTS_ON_OP_DEVICE}
    | {RUNS_AT_MOST_ONCE, RUNTIME_CONSTANT_OPTIMIZATION, TF_DATA_FUNCTION}
)
"""What users may put on a `tf.function`."""

TRACING_COMPILATION_ALLOWLIST = POLYMORPHIC_FUNCTION_ALLOWLIST | {SHARED_RENDEZVOUS, XLA_COMPILE}
"""What a function may have while it is traced."""

MONOMORPHIC_FUNCTION_ALLOWLIST = (
    TRACING_COMPILATION_ALLOWLIST
    | {FORWARD_FUNCTION, BACKWARD_FUNCTION, ORIGINAL_FUNCTION_NAME, INPUT_SHAPES}
    | {DISABLE_CALL_SHAPE_INFERENCE, EAGER_RUNTIME_CONSTRUCTION_CONTEXT}
    | {QUANTIZED_COMPOSITE_FUNCTION, QUANTIZED_OPS}
    | {XLA_COMPILE_OPTIONAL, XLA_SCOPE, XLA_SEPARATE_COMPILED_GRADIENTS}
    | {value for name, value in globals().items() if name.startswith("TFTRT_")}
)
"""What one trace may have."""

_FIELDS = ((bool, "b"), (int, "i"), (float, "f"), (str, "s"), (bytes, "s"))
"""`bool` comes first, because it is an `int` too."""


def parse_func_attrs(
    attributes: Mapping[str, Any], allowlist: Collection[str] | None = None
) -> dict[str, Any]:
    """The `AttrValue` of each attribute, by name.

    A value is an `AttrValue`, a `bool`, `int`, `float`, `str` or `bytes`, or a list of such
    scalars. Each name must be in `allowlist`, by default `MONOMORPHIC_FUNCTION_ALLOWLIST`.
    """
    from tf2iree.support.quiet import import_tensorflow

    message = import_tensorflow().compat.v1.AttrValue
    allowed = MONOMORPHIC_FUNCTION_ALLOWLIST if allowlist is None else allowlist
    parsed = {}
    for name, value in attributes.items():
        if name not in allowed:
            raise InvalidValueError(f"the allowlist has no attribute '{name}'")
        if isinstance(value, message):
            parsed[name] = value
        elif isinstance(value, list):
            parsed[name] = message(list=message.ListValue())
            for field, scalar in (_field(name, item) for item in value):
                getattr(parsed[name].list, field).append(scalar)
        else:
            parsed[name] = message(**dict([_field(name, value)]))
    return parsed


def _field(name: str, value: object) -> tuple[str, Any]:
    for type_, field in _FIELDS:
        if isinstance(value, type_):
            return field, value.encode() if isinstance(value, str) else value
    raise InvalidValueError(
        f"attribute '{name}' takes an AttrValue, a bool, int, float, str or bytes, or a list of "
        f"such scalars, not a {type(value).__name__}"
    )
