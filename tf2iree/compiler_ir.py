"""The IR of one concrete function, at any stage of XLA or of tf2iree. Nothing is run."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from tf2iree.backend.jobs import prepare_job
from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.framework.manager import PassManager
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.context import new_context
from tf2iree.mlir.signatures import update_type
from tf2iree.pipelines.default import TfToIree
from tf2iree.support.quiet import import_tensorflow
from tf2iree.tf_bridge.sources import read_model

__all__ = ["STAGES", "from_concrete_function", "make_handledata_tensor_specs"]

_XLA_STAGES = (
    *("hlo", "hlo_no_metadata", "hlo_serialized"),
    *("optimized_hlo", "optimized_hlo_serialized", "optimized_hlo_proto_serialized"),
    *("optimized_hlo_dot", "stablehlo", "stablehlo_serialized"),
)
_IREE_PHASES = (
    *("start", "input", "abi", "preprocessing", "global-optimization", "dispatch-creation"),
    *("flow", "stream", "executable-sources", "executable-configurations", "executable-targets"),
    *("hal", "vm", "end"),
)
STAGES = (*_XLA_STAGES, "tf", "iree_input", *_IREE_PHASES)

_TARGETS = {"host": "cpu", "gpu": "cuda"}
"""XLA's names for platforms and devices, where ours differ."""


def from_concrete_function(
    concrete_fn: Any, specialized_flat_specs: Sequence[Any] | None = None
) -> Callable[..., str | bytes]:
    """A callable `(stage="hlo", device_name=None, platform_name=None)` that gives the IR.

    The stages are `STAGES`: XLA's, then `tf`, `iree_input` and IREE's phases. Those that end in
    `serialized`, and `end`, are `bytes`. XLA's need static shapes, which `specialized_flat_specs`
    can give, one `tf.TensorSpec` for each tensor argument.
    """
    tf = import_tensorflow()
    if not isinstance(concrete_fn, tf.types.experimental.ConcreteFunction):
        raise InvalidTypeError("the function must be concrete: call get_concrete_function first")
    arguments = concrete_fn.inputs[: len(concrete_fn.inputs) - len(concrete_fn.captured_inputs)]
    if any(each.dtype == tf.resource for each in arguments):  # TensorFlow's bridge would crash.
        raise InvalidTypeError("the function takes a variable as an argument; capture it instead")
    leaves = tf.nest.flatten(concrete_fn.structured_input_signature, expand_composites=True)
    own = [each for each in leaves if isinstance(each, tf.TensorSpec)]
    specs = _specialize(own, specialized_flat_specs) if specialized_flat_specs else own

    def compiler_ir(
        stage: str = "hlo", device_name: str | None = None, platform_name: str | None = None
    ) -> str | bytes:
        if stage not in STAGES:
            raise InvalidValueError(f"unknown stage '{stage}'; give one of {', '.join(STAGES)}")
        if device_name is not None:
            if platform_name is not None:
                raise InvalidValueError("give device_name or platform_name, not both")
            warnings.warn("device_name is deprecated; use platform_name", stacklevel=2)
        if stage in _XLA_STAGES:
            from tf2iree.tf_bridge.xla import compile_function

            _check_static(specs)
            data = compile_function(concrete_fn, specs, stage, device_name, platform_name)
        else:
            device = device_name and tf.DeviceSpec.from_string(device_name).device_type
            platform = (platform_name or device or "cpu").lower()
            data = _our_stage(concrete_fn, specs, stage, _TARGETS.get(platform, platform))
        return data if stage.endswith("serialized") or stage == "end" else data.decode()

    return compiler_ir


def make_handledata_tensor_specs(handles: Sequence[Any]) -> list[Any]:
    """The `tf.TensorSpec` of what each variable holds, from its handle."""
    tf = import_tensorflow()
    specs = []
    for position, handle in enumerate(handles):
        if getattr(handle, "dtype", None) != tf.resource:
            raise InvalidTypeError(f"item {position} is not a variable's handle")
        contents = getattr(getattr(handle, "_handle_data", None), "shape_and_type", ())
        if not contents:
            raise InvalidValueError(f"handle {position} does not say what its resource holds")
        specs.append(tf.TensorSpec(contents[0].shape, contents[0].dtype))
    return specs


def _specialize(own: Sequence[Any], given: Sequence[Any]) -> list[Any]:
    if len(given) != len(own):
        raise InvalidValueError(f"the function takes {len(own)} tensors, not {len(given)}")
    for general, special in zip(own, given, strict=True):
        if not general.is_compatible_with(special):
            raise InvalidValueError(f"input '{general.name}' is {general}, which {special} is not")
    return [
        type(special)(general.shape.merge_with(special.shape), special.dtype, general.name)
        for general, special in zip(own, given, strict=True)
    ]


def _check_static(specs: Sequence[Any]) -> None:
    for spec in specs:
        if not spec.shape.is_fully_defined():
            raise InvalidValueError(
                f"XLA needs a static shape for input '{spec.name}', which is {spec.shape}; "
                "give it in specialized_flat_specs"
            )


def _our_stage(function: Any, specs: Sequence[Any], stage: str, target: str) -> bytes:
    module = read_model(function, new_context(), exported_names=["__call__"])
    ((export, _),) = exports.exports(module)
    with module.context, export.location:
        for argument, spec in zip(ops.body(export).arguments, specs, strict=False):
            shape = None if spec.shape.rank is None else spec.shape.as_list()
            argument.set_type(types.tensor_type(shape, argument.type.element_type))
        update_type(export)
    pipeline = TfToIree(target)
    if stage in _IREE_PHASES:
        flags = [] if stage == "end" else [f"--compile-to={stage}"]
        with prepare_job(module, PassManager(pipeline), pipeline, flags) as job:
            return job.run()
    if stage == "iree_input":
        PassManager(pipeline).run(module)
    return module.operation.get_asm(binary=True)
