"""The components of the ragged and sparse tensors in a saved function or a TF1 signature."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tf2iree.artifact.composites import RAGGED, SPARSE, Composite, composite_of, describe
from tf2iree.artifact.description import TensorType
from tf2iree.artifact.reflection import Structure, Tensor
from tf2iree.artifact.sip import MAX_DEPTH, IndexPath
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import protos

Components = tuple[Structure, dict[IndexPath, TensorType]]
"""The structure, and its tensors in the order of the function's flat arguments or results."""


def components(spec: Any) -> Components:
    state = spec.type_state.tuple_value.values
    if spec.type_spec_class == spec.SPARSE_TENSOR_SPEC and len(state) == 2:
        return _sparse(protos.shape(state[0].tensor_shape_value), _dtype(state[1]))
    if spec.type_spec_class == spec.RAGGED_TENSOR_SPEC and len(state) == 4:
        shape = protos.shape(state[0].tensor_shape_value)
        return _ragged(shape, _dtype(state[1]), state[2].int64_value, _dtype(state[3]))
    raise InvalidValueError(
        f"it takes or returns a {spec.type_spec_class_name or 'composite tensor'}; "
        "export a function of the dense tensors that it is made of"
    )


def signature_parts(info: Any) -> tuple[Structure, dict[IndexPath, Any]]:
    """Gives the structure of a `TensorInfo`, and the info of each plain tensor in it."""
    match info.WhichOneof("encoding"):
        case "coo_sparse":
            structure, types = _sparse(protos.shape(info.tensor_shape), "")
            infos = [
                type(info)(name=getattr(info.coo_sparse, f"{field}_tensor_name"), dtype="DT_INT64")
                for field in Composite(SPARSE).fields
            ]
            infos[1].dtype = info.dtype
            for part, type_ in zip(infos, types.values(), strict=True):
                for size in type_.shape or ():
                    part.tensor_shape.dim.add(size=-1 if size is None else size)
        case "composite_tensor":
            structure, types = components(info.composite_tensor.type_spec)
            infos = list(info.composite_tensor.components)
            if len(infos) != len(types):
                raise InvalidValueError("a composite tensor has the wrong number of components")
        case _:
            return Tensor(), {(): info}
    return structure, dict(zip(types, infos, strict=True))


def flat_inputs(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Gives each component of a TF1 signature's inputs the keyword that TensorFlow gives it."""
    flat: dict[str, Any] = {}
    for key in sorted(inputs):
        structure, parts = signature_parts(inputs[key])
        if (composite := composite_of(structure)) is None:
            names = [key]
        elif composite.kind == SPARSE:
            names = [f"{key}_{field}" for field in composite.fields]
        else:
            names = [f"{key}_component_{number}" for number in range(len(parts))]
        flat.update(zip(names, parts.values(), strict=True))
    return flat


def _dtype(value: Any) -> str:
    return protos.dtype_name(value.tensor_dtype_value)


def _sparse(shape: protos.Shape, dtype: str) -> Components:
    rank = None if shape is None else len(shape)
    return describe(SPARSE, shape or ()), {
        (0,): TensorType("int64", (None, rank)),
        (1,): TensorType(dtype, (None,)),
        (2,): TensorType("int64", (rank,)),
    }


def _ragged(shape: protos.Shape, dtype: str, ragged_rank: int, splits_dtype: str) -> Components:
    """TensorFlow passes the flat values first, and then the splits from the outermost in."""
    if not 0 <= ragged_rank < (MAX_DEPTH if shape is None else min(len(shape), MAX_DEPTH)):
        raise InvalidValueError(f"a ragged tensor of shape {shape} has ragged rank {ragged_rank}")
    if ragged_rank == 0:
        return Tensor(), {(): TensorType(dtype, shape)}
    outer = (None,) * (ragged_rank + 1) if shape is None else shape[: ragged_rank + 1]
    inner = None if shape is None else (None, *shape[ragged_rank + 1 :])
    types: dict[IndexPath, TensorType] = {(0,) * ragged_rank: TensorType(dtype, inner)}
    for level in range(ragged_rank):
        count = outer[0] + 1 if level == 0 and outer[0] is not None else None
        types[*(0,) * level, 1] = TensorType(splits_dtype, (count,))
    structure: Structure = Tensor()
    for row_length in reversed(outer[1:]):
        structure = describe(RAGGED, (None, row_length), structure)
    return structure, types
