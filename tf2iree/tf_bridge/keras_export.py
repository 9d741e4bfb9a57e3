"""Exports a Keras model as `serve`, `__call__` and two signatures, in the layout of Keras 3."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tf2iree.errors import InvalidValueError
from tf2iree.frontend.object_paths import KERAS_EXPORT

_CELLS = ("SimpleRNNCell", "GRUCell", "LSTMCell", "ConvLSTMCell")
_NOISE_LEVELS = {
    "Dropout": "rate",
    "AlphaDropout": "rate",
    "GaussianDropout": "rate",
    "GaussianNoise": "stddev",
    "BaseDenseAttention": "dropout",
}


def is_keras_3(model: Any) -> bool:
    return any(base.__module__.startswith("keras.src.models") for base in type(model).__mro__)


def export_keras(model: Any, folder: str) -> None:
    if is_keras_3(model):
        model.export(folder, verbose=False)
        variables = model.variables
    else:
        variables = _export_keras_2(model, folder)
    path = Path(folder) / "saved_model.pb"
    saved = SavedModel.FromString(path.read_bytes())
    (meta_graph,) = saved.meta_graphs
    root = meta_graph.object_graph_def.nodes[0]
    root.user_object.identifier = KERAS_EXPORT
    (serve,) = (child for child in root.children if child.local_name == "serve")
    root.children.add(local_name="__call__", node_id=serve.node_id)
    _take_a_bare_input(meta_graph, meta_graph.object_graph_def.nodes[serve.node_id].function)
    _name_variables(meta_graph.object_graph_def.nodes, variables, model)
    path.write_bytes(saved.SerializeToString())


def captured_resources(traces: list[Any]) -> list[Any]:
    """The tables and variables that these concrete functions use, in the order of their use."""
    handles = [handle for trace in traces for handle in trace.captured_inputs]
    # The handle of each has a weak reference to it.
    return [each._parent_trackable() for each in handles if hasattr(each, "_parent_trackable")]


def _name_variables(nodes: Any, variables: list[Any], model: Any) -> None:
    """Names each saved variable after its layers, for the reader's `layer_paths`.

    The names that Keras gives depend on its version, and on how the model was built.
    """
    names = {id(variable): name for name, variable in reversed(list(_named_weights(model)))}
    (listed,) = (child for child in nodes[0].children if child.local_name == "variables")
    for child in nodes[listed.node_id].children:
        variable = variables[int(child.local_name)]
        nodes[child.node_id].variable.name = names.get(id(variable), "Variable")


def _named_weights(layer: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for weight in _own_weights(layer):
        yield prefix + weight.name.removesuffix(":0").rpartition("/")[2], weight
    for inner in _inner_layers(layer):
        is_cell = inner is getattr(layer, "cell", None)  # Users name the layer, not its cell.
        yield from _named_weights(inner, prefix if is_cell else f"{prefix}{inner.name}/")


def _inner_layers(layer: Any) -> list[Any]:
    return list(layer._flatten_layers(recursive=False, include_self=False))


def _own_weights(layer: Any) -> list[Any]:
    inner_weights = {id(weight) for each in _inner_layers(layer) for weight in each.weights}
    return [each for each in layer.weights if id(each) not in inner_weights]


def _take_a_bare_input(meta_graph: Any, function: Any) -> None:
    """Gives a function of `[x]` or `{"x": x}` a second trace, of `x`, as the live model has."""
    concrete_functions = meta_graph.object_graph_def.concrete_functions
    name = function.concrete_functions[0]
    args, _ = concrete_functions[name].canonicalized_input_signature.tuple_value.values
    if len(args.tuple_value.values) != 1:
        return
    nest = args.tuple_value.values[0]
    items = [*nest.list_value.values, *nest.tuple_value.values, *nest.dict_value.fields.values()]
    if len(items) != 1 or not items[0].HasField("tensor_spec_value"):
        return
    library = meta_graph.graph_def.library.function
    (definition,) = (each for each in library if each.signature.name == name)
    library.append(definition)
    library[-1].signature.name = bare_name = f"{name}_bare"
    bare = concrete_functions[bare_name]
    bare.CopyFrom(concrete_functions[name])
    bare_args, _ = bare.canonicalized_input_signature.tuple_value.values
    bare_args.tuple_value.values[0].CopyFrom(items[0])
    function.concrete_functions.append(bare_name)
    function.function_spec.input_signature.none_value.SetInParent()


def _export_keras_2(model: Any, folder: str) -> list[Any]:
    """Saves a model of Keras 2, and gives its numbered variables.

    Programs and saved states rely on the names that Keras 3 gives these same files.
    """
    serve = tf.function(
        lambda args_0: model(args_0, training=False),
        input_signature=[_input_specs(model)],
        autograph=False,
    )
    resources = captured_resources([serve.get_concrete_function()])
    variables = list({id(each): each for each in _in_keras_3_order(model)}.values())
    trainable = {id(each) for each in model.trainable_weights}
    weights = {id(each) for each in model.weights}
    others = [each for each in resources if id(each) not in weights]
    states = [each for each in others if isinstance(each, tf.Variable)]

    root = tf.__internal__.tracking.AutoTrackable()
    root.variables = variables
    root.trainable_variables = [each for each in variables if id(each) in trainable]
    root.non_trainable_variables = [each for each in variables if id(each) not in trainable]
    root._all_variables = [*model.weights, *states]
    root._misc_assets = [each for each in others if not isinstance(each, tf.Variable)]
    root.serve = serve
    tf.saved_model.save(root, folder, signatures={"serve": serve, "serving_default": serve})
    return variables


def _input_specs(model: Any) -> Any:
    """Gives the specs of a model's inputs, with any batch size.

    A functional model's only input is in a list, as its file has it.
    """
    if not model.inputs:
        raise InvalidValueError(
            "the Keras file gives no input shape; load it yourself, build it, and pass the model"
        )
    specs = [
        tf.TensorSpec([None, *each.shape[1:]], each.dtype, name)
        for each, name in zip(model.inputs, model.input_names, strict=True)
    ]
    nested = tf.nest.pack_sequence_as(model.input, specs)
    if isinstance(nested, tf.TensorSpec) and not _is_a(model, "Sequential"):
        return [nested]
    return nested


def _in_keras_3_order(layer: Any) -> Iterator[Any]:
    """The layer's variables. An unused one holds the place of each of Keras 3's random seeds."""
    yield from _own_weights(layer)
    if _has_a_seed(layer):
        yield tf.Variable([0, 0], dtype=tf.int64, trainable=False)
    for each in _inner_layers(layer):
        yield from _in_keras_3_order(each)


def _has_a_seed(layer: Any) -> bool:
    for kind, level in _NOISE_LEVELS.items():
        if _is_a(layer, kind):
            return getattr(layer, level) > 0
    is_augmentation = type(layer).__module__.endswith("image_preprocessing")
    return _is_a(layer, *_CELLS) or (is_augmentation and _is_a(layer, "BaseRandomLayer"))


def _is_a(layer: Any, *kinds: str) -> bool:
    return any(base.__name__ in kinds for base in type(layer).__mro__)
