"""Keras files answer as the Keras that wrote them, and the code in them never runs."""

import json
import re
import shutil
import sys
import zipfile

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from frontend.models import assert_same, normal
from tf_keras import layers

import tf2iree
from tf2iree.tf_bridge.keras_file import load_keras_file
from tf2iree.tf_bridge.sources import describe_model, is_tensorflow_path

FORMATS = ["model.h5", "model.keras"]


def rewrite(path, edit, **attributes):
    """Lets `edit` change the list of the file's layers."""

    def edited(text):
        config = json.loads(text)
        edit(config["config"]["layers"])
        return json.dumps(config)

    if h5py.is_hdf5(path):
        with h5py.File(path, "r+") as file:
            file.attrs.update(attributes, model_config=edited(file.attrs["model_config"]))
        return path
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["config.json"] = edited(members["config.json"])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def written(model, path):
    model.save(path)
    return path


def small(*body, shape=(3,), library=tf_keras):
    x = y = library.Input(shape, name="x")
    for layer in body:
        y = layer(y)
    return library.Model([x], y)


@pytest.fixture(scope="module")
def dense_files(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("dense"), small(layers.Dense(2, name="last"))
    return {name: written(model, folder / name) for name in FORMATS}


@pytest.fixture
def dense_h5(dense_files, tmp_path):
    return shutil.copyfile(dense_files["model.h5"], tmp_path / "model.h5")


def test_old_recurrent_layers_answer_as_in_keras_2(tmp_path):
    tf_keras.utils.set_random_seed(0)
    old = {"recurrent_activation": "hard_sigmoid", "return_sequences": True}
    model = small(
        *(layers.DepthwiseConv2D(2), layers.Conv2DTranspose(2, 1), layers.Reshape([4, 2])),
        *(layers.LSTM(3, **old), layers.GRU(2, reset_after=False, **old)),
        lambda x: tf.nn.swish(x[:, ::2] * 4),
        shape=[3, 3, 1],
    )

    def as_keras_2_0(entries):
        (gru,) = (each for each in entries if each["class_name"] == "GRU")
        del gru["config"]["reset_after"]

    path = rewrite(written(model, tmp_path / "old.h5"), as_keras_2_0, keras_version="2.0.8")
    artifact = tf2iree.compile(path)
    compiled, x = artifact.load(), 4 * normal(2, 3, 3, 1)
    signature = compiled.signatures["serving_default"]
    for result in (compiled(x), compiled([x]), compiled.serve(args_0=[x.astype(np.float64)])):
        assert_same(result, model(x))
    assert_same(signature(x=x), {"output_0": model(x)})
    assert tf2iree.verify(path, artifact)


@pytest.mark.parametrize("library", [keras, tf_keras])
@pytest.mark.parametrize(("name", "other"), [("a.h5", "b.keras"), ("a.keras", "b")])
def test_the_content_decides_which_keras_loads_a_file(tmp_path, library, name, other):
    model = small(library.layers.Dense(2, "hard_sigmoid"), library=library)
    path = written(model, tmp_path / name).rename(tmp_path / other)
    loaded = load_keras_file(path)
    assert is_tensorflow_path(path)
    assert isinstance(loaded, library.Model)
    assert_same(loaded(normal(2, 3)), model(normal(2, 3)))


def test_a_keras_3_file_takes_its_only_input_bare_too(tmp_path):
    model = small(keras.layers.Dense(2), library=keras)
    compiled, x = tf2iree.compile(written(model, tmp_path / "model.keras")).load(), normal(2, 3)
    assert_same([compiled([x]), compiled(x.astype(np.float64))], [model([x])] * 2)


def test_the_exports_and_variables_have_the_names_of_keras_3(tmp_path):
    def build(library):
        parts = library.layers
        frozen = parts.Dense(3, trainable=False)
        inner = library.Sequential([frozen, parts.Dropout(0.1), parts.BatchNormalization()])
        image, steps = library.Input([4, 4, 1], name="image"), library.Input([2, 3], name="steps")
        left = parts.Flatten()(inner(parts.RandomFlip()(parts.Rescaling(2.0)(image))))
        right = parts.Bidirectional(parts.SimpleRNN(2))(parts.GaussianNoise(0.1)(steps))
        scores = parts.Dense(5)(parts.Dropout(0.0)(parts.Concatenate()([left, right])))
        return library.Model([steps, image], {"scores": scores, "class_name": right})

    def names(model):
        description = describe_model(model)
        variables = {
            name: each.type
            for each in description.variables
            for name in each.names
            # Keras 3 lists `_all_variables` in any order, and the layers are named anew.
            if re.fullmatch(r"((non_)?trainable_)?variables\.\d+", name)
        }
        return sorted(map(str, description.functions)), variables

    assert names(written(build(tf_keras), tmp_path / "model.h5")) == names(build(keras))


def test_a_stateful_layer_and_a_table_are_exported(tmp_path):
    body = [layers.IntegerLookup(vocabulary=[7, 9]), layers.Embedding(3, 2)]
    x = tf_keras.Input([2], 1, dtype="int64")
    model = tf_keras.Sequential([x, *body, layers.SimpleRNN(2, stateful=True)])
    compiled = tf2iree.compile(written(model, tmp_path / "model.h5")).load()
    for ids in np.array([[[7, 9]], [[9, 1]]]):
        assert_same(compiled(ids), model(ids))
    assert list(compiled.variables) == ["_all_variables.4"]


def test_filters_from_theano_are_flipped(tmp_path):
    model = small(layers.TimeDistributed(layers.Conv1D(2, 3)), shape=[2, 5, 1])
    path = rewrite(written(model, tmp_path / "model.h5"), list, backend="theano")
    kernel, bias = model.get_weights()
    assert_same(load_keras_file(path).get_weights(), [kernel[::-1], bias])


def test_an_activation_that_only_keras_3_defines_is_known(dense_h5):
    rewrite(dense_h5, lambda entries: entries[1]["config"].update(activation="relu6"))
    assert np.max(np.abs(load_keras_file(dense_h5)(1000 * normal(9, 3)))) == 6


def op_layer(op):
    node = {"name": "op", "op": op, "input": ["x"], "attr": {"T": {"type": "DT_FLOAT"}}}
    return {"class_name": "TensorFlowOpLayer", "config": {"name": "op", "node_def": node}}


def test_an_op_layer_of_early_tensorflow_2_loads(tmp_path):
    path = written(small(layers.ReLU()), tmp_path / "model.h5")
    rewrite(path, lambda entries: entries[1].update(op_layer("Neg")))
    assert_same(load_keras_file(path)(normal(2, 3)), -normal(2, 3))


@pytest.mark.parametrize("name", FORMATS)
def test_a_custom_layer_needs_to_be_registered_and_a_custom_loss_does_not(tmp_path, name):
    class Double(layers.Layer):
        def call(self, x):
            return 2 * x

    inner = small(Double(name="twice"))
    inner.compile(loss=assert_same)
    path = written(small(inner), tmp_path / name)
    with pytest.raises(tf2iree.Error, match="layer 'twice' that needs 'Double'"):
        load_keras_file(path)
    with tf_keras.saving.custom_object_scope({"Double": Double}):
        assert_same(load_keras_file(path)(normal(2, 3)), 2 * normal(2, 3))


@pytest.mark.parametrize("library", [keras, tf_keras])
@pytest.mark.parametrize("name", FORMATS)
def test_a_lambda_never_runs(tmp_path, library, name):
    witness = tmp_path / "ran"
    layer = library.layers.Lambda(lambda x, path=str(witness): (open(path, "w").close(), x)[1])  # noqa: PTH123
    model = small(library.Sequential([layer]), library=library)
    path = written(model, tmp_path / name)
    witness.unlink(missing_ok=True)
    with pytest.raises(tf2iree.Error, match=r"safe mode|stores Python code"):
        tf2iree.compile(path)
    assert not witness.exists()


def option(**options):
    return lambda entries: entries[1]["config"].update(options)


def layer(kind, **config):
    return lambda entries: entries[1].update(class_name=kind, config={"name": "last", **config})


def named(kind, module, config, alias=None):
    return {"class_name": kind, "module": module, "config": config, "registered_name": alias}


UNSAFE = {
    "marshalled activation": option(activation=named("__lambda__", None, {"value": ["", None]})),
    "cell wrapper": layer("RNN", cell=named("LSTMCell", None, {"residual_fn_type": "lambda"})),
    "function of a module": option(activation=named("function", "witness", "relu")),
    "builtin": option(activation=named("function", "builtins", "print")),
    "class of a module": option(bias_initializer=named("Zeros", "witness", {})),
    "alias": option(bias_initializer=named("Zeros", "keras.utils", {}, "get_file")),
    "nameless class": option(bias_initializer=named(None, "witness", {}, "relu")),
    "borrowed registration": lambda entries: entries[1].update(
        class_name="InstanceMethod", registered_name="Custom>Adam"
    ),
    "type spec": option(dtype={"spec_name": "Spec", **named("__typespec__", "witness", [])}),
    "method": layer("InstanceMethod", attr_name="numpy"),
    "class method": layer("ClassMethod", cls_symbol="io.gfile.GFile", method_name="read"),
    "vocabulary": layer("IntegerLookup", vocabulary="numbers.txt"),
    **{
        symbol: layer("TFOpLambda", function=symbol)
        for symbol in ("io.write_file", "print", "saved_model.load", "raw_ops.ImmutableConst")
    },
    "slice": layer("SlicingOpLambda", function="io.read_file"),
    **{
        op: lambda entries, op=op: entries[1].update(op_layer(op))
        for op in ("ReadFile", "PyFuncStateless", "ImmutableConst", "PartitionedCall")
    },
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("edit", UNSAFE.values(), ids=UNSAFE)
def test_keras_2_never_sees_an_unsafe_config(dense_files, tmp_path, monkeypatch, name, edit):
    (tmp_path / "witness.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    path = rewrite(shutil.copyfile(dense_files[name], tmp_path / name), edit)
    with pytest.raises(tf2iree.Error, match="If you trust the file"):
        load_keras_file(path)
    assert "witness" not in sys.modules


@pytest.mark.parametrize("kind", ["link", "external", "virtual"])
def test_hdf5_reads_no_other_file(dense_h5, tmp_path, kind):
    other, bias = (
        str(shutil.copyfile(dense_h5, tmp_path / "other")),
        "model_weights/last/last/bias:0",
    )
    with h5py.File(dense_h5, "r+") as file:
        del file[bias]
        if kind == "link":
            file[bias] = h5py.ExternalLink(other, bias)
        elif kind == "external":
            file.create_dataset(bias, [2], "f4", external=other)
        else:
            layout = h5py.VirtualLayout((2,), "f4")
            layout[:] = h5py.VirtualSource(other, bias, (2,))
            file.create_virtual_dataset(bias, layout)
    with pytest.raises(tf2iree.Error, match=f"a link in place of '{bias}'"):
        load_keras_file(dense_h5)


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_file_is_named(dense_files, tmp_path, name):
    (tmp_path / name).write_bytes(dense_files[name].read_bytes()[:3000])
    with pytest.raises(tf2iree.Error, match="cut short"):
        tf2iree.compile(tmp_path / name)


def test_a_file_of_weights_is_named(tmp_path):
    small(layers.Dense(2)).save_weights(tmp_path / "model.h5")
    with pytest.raises(tf2iree.Error, match="holds only weights"):
        tf2iree.compile(tmp_path / "model.h5")


@pytest.fixture(scope="module")
def keras_3_zip(tmp_path_factory):
    keras.utils.set_random_seed(0)
    dense = [keras.layers.Dense(2, name=name) for name in ("first", "last")]
    model = small(*dense, library=keras)
    return model, written(model, tmp_path_factory.mktemp("keras_3") / "model.keras")


def test_an_unzipped_file_loads(keras_3_zip, tmp_path):
    model, path = keras_3_zip
    shutil.unpack_archive(path, tmp_path, "zip")
    assert_same(load_keras_file(tmp_path).get_weights(), model.get_weights())
    (tmp_path / "model.weights.h5").unlink()
    with pytest.raises(tf2iree.Error, match="lacks its weights"):
        tf2iree.compile(tmp_path)


@pytest.mark.parametrize(
    "places",
    [
        ["layers\\dense", "layers\\dense_1"],
        ["_layer_checkpoint_dependencies/dense", "_layer_checkpoint_dependencies/dense_2"],
    ],
    ids=["from Windows", "from an early release"],
)
def test_weights_are_found_under_their_old_paths(keras_3_zip, tmp_path, places):
    model, path = keras_3_zip
    shutil.unpack_archive(path, tmp_path, "zip")
    with h5py.File(tmp_path / "model.weights.h5", "r+") as file:
        for name, place in zip(["layers/dense", "layers/dense_1"], places, strict=True):
            file.move(name, place)
    assert_same(load_keras_file(tmp_path).get_weights(), model.get_weights())


def test_a_variable_also_answers_to_its_layer(keras_3_zip):
    model, path = keras_3_zip
    variables = tf2iree.compile(path, assignable=["last.kernel"]).load().variables
    assert_same(variables["last.kernel"].numpy(), model.get_layer("last").kernel)
    variables["last.kernel"].assign(np.ones([2, 2]))
    assert_same(variables["variables.2"].numpy(), np.ones([2, 2], np.float32))


def unknown_class(entries):
    entries[2].update(class_name="Fancy", module=None, registered_name="Fancy")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (unknown_class, "layer 'last' that needs 'Fancy'"),
        (option(activation="fancy"), "layer 'first' that needs 'fancy'"),
        (option(colour="red"), "fails at the layer 'first'.*colour"),
        (
            lambda entries: entries[2]["config"].update(units=5),
            "weights that do not fit its layers",
        ),
    ],
)
def test_a_failure_of_keras_names_its_cause(keras_3_zip, tmp_path, edit, message):
    path = rewrite(shutil.copyfile(keras_3_zip[1], tmp_path / "model.keras"), edit)
    with pytest.raises(tf2iree.Error, match=message):
        load_keras_file(path)


def test_other_data_in_hdf5_is_named(tmp_path):
    with h5py.File(tmp_path / "model.h5", "w") as file:
        file["images"] = [1]
    with pytest.raises(tf2iree.Error, match="no Keras model in it"):
        tf2iree.compile(tmp_path / "model.h5")


def test_a_zip_that_unpacks_too_large_is_refused(dense_files, tmp_path):
    path = shutil.copyfile(dense_files["model.keras"], tmp_path / "model.keras")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2**23))
    with pytest.raises(tf2iree.Error, match="more than 100 times"):
        tf2iree.compile(path)
