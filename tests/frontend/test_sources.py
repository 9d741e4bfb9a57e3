"""The files and objects that people call their model."""

import os
import shutil
import subprocess
import sys

import keras
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import tf2iree
from tf2iree.mlir import exports, ops
from tf2iree.tf_bridge.sources import describe_model

from .models import assert_same, export_names, normal, read, saved, scaler, spec, traced, v1


def values(module):
    return [ops.attribute(each, "value") for each in exports.global_tensors(module).values()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return saved(scaler(), tmp_path_factory.mktemp("sources") / "my modèle 模型")


def test_the_folder_or_its_graph_file_is_the_model(folder, monkeypatch):
    assert values(read(folder)) == values(read(str(folder / "saved_model.pb"))) == [2.0]
    monkeypatch.chdir(folder)
    assert values(read("saved_model.pb")) == values(read(".")) == [2.0]


def test_a_path_is_no_pattern(folder, tmp_path):
    assert values(read(shutil.copytree(folder, tmp_path / "run[1]*"))) == [2.0]


def test_a_text_graph_may_have_a_byte_order_mark_and_crlf(folder, tmp_path):
    binary = shutil.copytree(folder, tmp_path / "text") / "saved_model.pb"
    text = text_format.MessageToString(SavedModel.FromString(binary.read_bytes()))
    binary.with_suffix(".pbtxt").write_text(text, encoding="utf-8-sig", newline="\r\n")
    binary.unlink()
    assert str(read(tmp_path / "text")) == str(read(folder))


def test_a_mistake_in_a_text_graph_is_given_with_its_line(tmp_path):
    (tmp_path / "graph.pbtxt").write_text('# A graph.\nnode {\n  nmae: "x"\n}\n', newline="\r")
    with pytest.raises(tf2iree.Error, match=r"not a valid text graph: 3:3 .*nmae"):
        read(tmp_path / "graph.pbtxt")


def test_a_serving_folder_gives_its_highest_complete_version(tmp_path):
    saved(scaler(9.0), tmp_path / "9")
    saved(scaler(10.0), tmp_path / "0010")
    (tmp_path / "11").mkdir()
    assert values(read(tmp_path)) == [10.0]


def test_a_sharded_checkpoint_is_read(tmp_path):
    module = scaler()
    module.factor = tf.Variable(normal(4000))
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=5000)
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
    saved(module, tmp_path, options=options)
    assert len(list(tmp_path.glob("variables/*.data-*"))) > 1
    assert_same(values(read(tmp_path)), [normal(4000)])


def test_a_live_keras_model_is_called_like_itself():
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(2)])
    compiled = tf2iree.compile(model).load()
    assert_same(compiled(normal(2, 3)), model(normal(2, 3)))
    assert_same(compiled.serve(normal(2, 3)), model(normal(2, 3)))


def test_a_live_function_keeps_the_variables_that_it_captures():
    count = tf.Variable(1.0, name="count")
    function = traced(spec())(lambda x: count.assign_add(x))
    compiled = tf2iree.compile(function).load()
    assert [compiled(2.0), compiled(3.0), compiled.variables["count"].numpy()] == [3, 6, 6]
    assert count.numpy() == 1
    assert export_names(read(function.get_concrete_function())) == ["__call__"]


def test_a_live_function_keeps_the_tables_that_it_captures():
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1, 2], [3, 4]), 0)
    function = traced(spec(None, dtype=tf.int32))(lambda keys: table.lookup(keys))
    assert tf2iree.compile(function).load()([2, 5]).tolist() == [4, 0]


@pytest.mark.parametrize("option", ["exported_names", "tags", "outputs"])
@pytest.mark.parametrize("names", ["scale", 5, [5]])
def test_names_are_a_list_of_strings(folder, option, names):
    with pytest.raises(TypeError, match=f"{option} takes a list of names"):
        read(folder, **{option: names})


@pytest.mark.parametrize("as_text", [False, True])
def test_a_frozen_graph_has_its_sinks_or_the_named_outputs(tmp_path, as_text):
    with tf.Graph().as_default() as graph:
        hidden = tf.negative(v1.placeholder(tf.float32, [None], name="in/x"), name="hidden")
        tf.add(hidden, v1.placeholder(tf.float32, [], name="bias"), name="out")
    path = tf.io.write_graph(graph, str(tmp_path), "g.pbtxt" if as_text else "g.pb", as_text)

    def keys(**options):
        (function,) = describe_model(path, **options).functions
        return sorted(function.inputs), sorted(function.results)

    assert keys() == ([("bias",), ("in/x",)], [("out",)])
    assert keys(outputs=["hidden:0"]) == ([("in/x",)], [("hidden",)])
    with pytest.raises(tf2iree.Error, match="did you mean 'hidden'"):
        keys(outputs=["hiden"])


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        ("no/such/folder", OSError, "does not exist"),
        (os.path.dirname(__file__), ValueError, "not a SavedModel"),  # noqa: PTH120
        (__file__, ValueError, "holds no TensorFlow graph"),
        (42, TypeError, "not int"),
        (tf.function(lambda x: x), ValueError, "no trace"),
    ],
)
def test_what_is_no_model_is_named(source, kind, message):
    with pytest.raises(kind, match=message) as raised:
        read(source)
    assert isinstance(raised.value, tf2iree.Error)


def test_reading_prints_nothing(folder):
    script = "import sys, tf2iree.tf_bridge.sources as s; s.read_source(sys.argv[1])"
    environment = {key: value for key, value in os.environ.items() if not key.startswith("TF_")}
    run = subprocess.run(
        [sys.executable, "-c", script, folder], capture_output=True, env=environment
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
