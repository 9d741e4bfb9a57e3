"""What the reader exports from a TF2 SavedModel, and what it says about each function."""

import collections

import pytest
import tensorflow as tf
import tf_keras

import tf2iree
from tf2iree.artifact.reflection import Constant, Kind
from tf2iree.mlir import exports, ops
from tf2iree.tf_bridge.sources import describe_model

from .models import assert_same, export_names, normal, op_names, read, saved, scaler, spec, traced

Pair = collections.namedtuple("Pair", ["second", "first"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tf.Module()
    root.child = root.twin = scaler()
    root.layers = [scaler(3.0)]
    root.loop = root
    root.untraced = tf.function(lambda x: x)
    root.sliced = traced(tf.IndexedSlicesSpec([None, 2]))(lambda x: x.values)

    @tf.function(autograph=False)
    def mixed(x, gain=2.0, *rest, upper, lower=None, **others):
        return Pair(x * gain + rest[0] - upper, {"sum": others["b"] - others["a"], "none": lower})

    root.mixed = mixed
    mixed.get_concrete_function(spec(), 3.0, spec(), upper=spec(), b=spec(), a=spec())
    root.any_rank = traced(tf.TensorSpec(None))(lambda x: x @ x)
    root.bare = tf.function(lambda x, y: x - y).get_concrete_function(spec(), spec())

    @traced(*(spec(name=name) for name in ("in_10", "in_2", "a/b")))
    def signature(x, y, z):
        return {"y": x - 2 * y + 4 * z}

    options = tf.saved_model.SaveOptions(save_debug_info=True)
    folder = tmp_path_factory.mktemp("exports")
    return saved(root, folder, signatures={"odd names": signature}, options=options)


@pytest.fixture(scope="module")
def models(folder):
    with pytest.warns(UserWarning, match="'sliced' is left out.*IndexedSlicesSpec"):
        return tf2iree.compile(folder).load(), tf.saved_model.load(str(folder))


@pytest.mark.filterwarnings("ignore:'sliced'")
def test_every_traced_function_is_exported_under_each_of_its_paths(folder):
    assert export_names(read(folder)) == [
        *("any_rank", "bare", "child.scale", "layers.0.scale", "mixed"),
        *("signatures/odd names", "twin.scale"),
    ]


def test_only_what_the_named_export_reaches_is_read(folder):
    module = read(folder, exported_names=["twin.scale"])
    (variable,) = exports.global_tensors(module).values()
    assert ops.attribute(variable, exports.EXPORTED_NAMES) == ("child.factor", "twin.factor")
    assert len(ops.functions(module)) == 2


def test_an_op_knows_its_node_and_its_python_line(folder):
    module = read(folder, exported_names=["child.scale"])
    place = ops.diagnose(ops.walk(module.operation, "tf.Mul")[0], "")
    assert place.node == "mul"
    assert place.file.endswith("models.py")


def test_an_unknown_name_lists_the_real_ones(folder):
    with pytest.raises(ValueError, match=r"'any_rank'.*did you mean 'child\.scale'"):
        read(folder, exported_names=["child.scal"])


def test_a_named_export_that_cannot_be_read_is_an_error(folder):
    with pytest.raises(tf2iree.Error, match=r"'sliced' cannot be compiled.*dense tensors"):
        read(folder, exported_names=["mixed", "sliced"])


def test_a_name_that_looks_like_a_trace_is_left_out():
    module = scaler()
    setattr(module, "scale$1", traced(spec())(lambda x: -x))
    with pytest.warns(UserWarning, match=r"'scale\$1' is left out: a name cannot end in"):
        assert export_names(read(module)) == ["scale"]


def test_a_model_with_no_function_is_an_error():
    with pytest.raises(tf2iree.Error, match="nothing to export"):
        read(tf.Module())


def test_every_kind_of_parameter_reaches_its_argument(models):
    x, y, upper, a, b = tf.unstack(normal(5))
    ours, theirs = (model.mixed(x, 3.0, y, upper=upper, a=a, b=b) for model in models)
    assert_same(tuple(ours), tuple(theirs))
    assert ours._fields == Pair._fields
    assert_same(*(model.bare(y=x, x=y) for model in models))


def test_a_signature_takes_its_inputs_by_their_saved_names(models):
    inputs = dict(zip(("in_10", "in_2", "a/b"), tf.unstack(normal(3)), strict=True))
    assert_same(*(model.signatures["odd names"](**inputs) for model in models))


def test_an_input_of_unknown_rank_takes_the_ranks_that_fit(models):
    for x in (normal(2, 2), normal(3, 2, 2)):
        assert_same(models[0].any_rank(x), x @ x)
    with pytest.raises(TypeError):
        models[0].any_rank(normal(2))


@pytest.mark.filterwarnings("ignore:'sliced'")
def test_a_description_has_parameters_and_variables(folder):
    description = describe_model(folder)
    (mixed,) = (each for each in description.functions if each.name == "mixed")
    assert [(each.name, each.kind) for each in mixed.convention.parameters] == [
        *(("x", Kind.POSITIONAL_OR_KEYWORD), ("gain", Kind.POSITIONAL_OR_KEYWORD)),
        *(("rest", Kind.VAR_POSITIONAL), ("upper", Kind.KEYWORD_ONLY)),
        *(("lower", Kind.KEYWORD_ONLY), ("others", Kind.VAR_KEYWORD)),
    ]
    assert mixed.convention.parameters[1].default == Constant(2.0)
    assert {each.name for each in description.variables} == {"child.factor", "layers.0.factor"}


def test_shapes_fixes_an_input_by_its_name():
    model = tf2iree.compile(scaler(), shapes={"x": [3]}).load()
    assert_same(model.scale(normal(3)), 2 * normal(3))
    with pytest.raises(TypeError):
        model.scale(normal(4))
    with pytest.raises(TypeError, match="shapes maps names to sizes"):
        tf2iree.compile(scaler(), shapes={"x": 3})


@pytest.fixture(scope="module")
def keras_2(tmp_path_factory):
    layers = tf_keras.layers
    body = [layers.Dense(4, "tanh") for _ in range(8)]
    model = tf_keras.Sequential([layers.Input([3], name="row"), *body, layers.BatchNormalization()])
    model.compile("adam", "mse", metrics=["mae"])
    folder = tmp_path_factory.mktemp("keras_2")
    model.save(str(folder))
    return folder


def test_keras_2_exports_only_inference_and_compiles_it_once(keras_2):
    module = read(keras_2)
    assert export_names(module) == ["__call__", "signatures/serving_default"]
    tf2iree.PassManager("tf-refine-input-shapes{shapes=row:1x3},tf-simplify").run(module)
    assert not exports.global_tensors(module)
    assert op_names(module).count("tf.MatMul") == 8


def test_keras_2_trains_when_its_call_is_named(keras_2):
    module = read(keras_2, exported_names=["__call__"])
    tf2iree.PassManager("tf-simplify").run(module)
    assert "__call__$1" in export_names(module)
    assert len(exports.global_tensors(module)) == 2


def test_a_loaded_model_can_be_part_of_another(keras_2):
    outer = tf.Module()
    outer.backbone = tf.saved_model.load(str(keras_2))
    outer.embed = traced(spec(None, 3))(lambda x: outer.backbone(x, False, None) * 2)
    assert export_names(read(outer)) == ["embed", "signatures/serving_default"]
    model = tf2iree.compile(outer).load()
    assert_same(model.embed(normal(2, 3)), outer.embed(normal(2, 3)))


def test_a_mutable_table_that_no_export_changes_is_folded():
    module = tf.Module()
    module.table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0.0)
    module.find = traced(spec(dtype=tf.int64))(lambda key: module.table.lookup(key))
    module.table.insert(tf.constant([3], tf.int64), [1.5])
    model = tf2iree.compile(module).load()
    assert (model.find(3), model.find(4), list(model.variables)) == (1.5, 0, [])


def test_a_rule_replaces_the_function_that_implements_its_name(monkeypatch):
    from tf2iree.passes.lower import registry

    monkeypatch.setattr(registry, "_RULES", dict(registry.rules()))
    tf2iree.rule("tests.shift")(lambda x, weight: x + weight)
    module = scaler(5.0)
    inner = tf.function(lambda x, weight: x * weight, experimental_implements="tests.shift")
    module.scale = traced(spec(3))(lambda x: inner(x, module.factor.read_value()))
    assert_same(tf2iree.compile(module).load().scale(normal(3)), normal(3) + 5)
