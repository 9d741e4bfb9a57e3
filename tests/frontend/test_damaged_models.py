"""A damaged or hostile model gets a quick `Error`, and none of its ops touches a file."""

import contextlib
import random
import shutil
import subprocess
import sys
import warnings

import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import tf2iree

from .models import normal, read, save_tf1, saved, scaler, spec, tf1_graph, traced, v1


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    root, module = tmp_path_factory.mktemp("originals"), scaler()

    def loop(x):
        step = lambda i, x: (i + 1, tf.cond(i > 0, lambda: x * module.factor, lambda: x))  # noqa: E731
        return tf.while_loop(lambda i, _: i < 3, step, (0, x))[1]

    module.loop = traced(spec(3))(loop)
    saved(module, root / "tf2")
    with tf1_graph():
        module = tf.Module()
        module.factor, x = v1.Variable(2.0, use_resource=False), v1.placeholder(tf.float32, [3])
        save_tf1(root / "tf1", {"loop": ({"x": x}, {"y": loop(x)})})
    return root


@pytest.fixture
def folder(originals, tmp_path):
    return shutil.copytree(originals / "tf2", tmp_path / "model")


@contextlib.contextmanager
def editing(folder):
    model = SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    yield model.meta_graphs[0]
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())


def scale_function(meta_graph):
    library = meta_graph.graph_def.library.function
    return next(
        f
        for f in library
        if [n.op for n in f.node_def][:2] == ["ReadVariableOp", "Mul"]
        and "cond" not in f.signature.name
    )


def import_model(folder, **options):
    tf2iree.PassManager("tf-simplify").run(read(folder, **options))


@pytest.mark.parametrize(
    "file",
    ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"],
)
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_missing_or_cut_file_is_an_error(folder, file, kept):
    data = (folder / file).read_bytes()
    (folder / file).unlink()
    if kept is not None:
        (folder / file).write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(tf2iree.Error, match=r"cut short|no saved_model\.pb"):
        read(folder)


def test_a_flipped_bit_in_the_weights_is_noticed(folder):
    (file,) = folder.glob("variables/*.data-*")
    data = file.read_bytes()
    file.write_bytes(bytes([data[0] ^ 1]) + data[1:])
    with pytest.raises(tf2iree.Error, match="corrupt"):
        read(folder)


def test_another_models_weights_are_noticed(folder, tmp_path):
    other = saved(scaler([1.0, 2.0]), tmp_path / "other")
    shutil.copytree(other / "variables", folder / "variables", dirs_exist_ok=True)
    with pytest.raises(tf2iree.Error, match=r"'factor' is float32\[\] in the graph"):
        read(folder)


def damage(message, generator):
    """Changes one scalar or drops one item, somewhere within the message."""
    field, value = generator.choice(message.ListFields())
    if hasattr(value, "keys"):
        key = generator.choice(sorted(value))
        items = [value[key]]
    else:
        is_repeated = hasattr(value, "extend")
        key, items = (generator.randrange(len(value)), value) if is_repeated else (None, [value])
        items = [items[key or 0]]
    if hasattr(items[0], "ListFields") and items[0].ListFields() and generator.random() < 0.9:
        damage(items[0], generator)
    elif key is not None:
        del value[key]
    elif isinstance(value, int) and not isinstance(value, bool):
        setattr(message, field.name, generator.choice([0, 1, 3, 7, 20, 21, 9999]))
    elif isinstance(value, str):
        setattr(message, field.name, generator.choice(["", "x", "Identity", "Merge", "While"]))
    else:
        message.ClearField(field.name)


@pytest.mark.parametrize("version", ["tf1", "tf2"])
def test_any_damage_to_the_graph_is_harmless_or_an_error(originals, tmp_path, version):
    folder, refusals = shutil.copytree(originals / version, tmp_path / "model"), 0
    for seed in range(150):
        shutil.copy(originals / version / "saved_model.pb", folder)
        generator = random.Random(seed)
        with editing(folder) as meta_graph:
            functions = [
                f for f in meta_graph.graph_def.library.function if "traced" not in f.signature.name
            ]
            parts = (
                [*functions, meta_graph.object_graph_def]
                if functions
                else meta_graph.graph_def.node
            )
            damage(generator.choice(parts), generator)
        try:
            with warnings.catch_warnings(action="ignore"):
                import_model(folder)
        except tf2iree.Error:
            refusals += 1
    assert refusals


def test_a_cycle_is_an_error(folder):
    with editing(folder) as meta_graph:
        scale_function(meta_graph).node_def[0].input.append("^mul")
    with pytest.raises(tf2iree.Error, match="cycle"):
        read(folder, exported_names=["scale"])


def test_a_constant_that_claims_terabytes_is_refused(folder):
    with editing(folder) as meta_graph:
        function = scale_function(meta_graph)
        node = function.node_def.add(name="huge", op="Const")
        node.attr["dtype"].type = tf.float32.as_datatype_enum
        node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(1.0, shape=[2**20, 2**20]))
        function.control_ret["huge"] = "huge"
    with pytest.raises(tf2iree.Error, match="limit of 2 GiB"):
        read(folder, exported_names=["scale"])


@pytest.mark.parametrize(
    ("levels", "calls", "message"), [(40, 2, "more than 1,000,000 ops"), (2000, 1, "64 deep")]
)
def test_calls_past_the_limits_are_refused(folder, levels, calls, message):
    with editing(folder) as meta_graph:
        caller = scale_function(meta_graph)
        for level in range(levels):
            for call in range(calls):
                caller.node_def.add(name=f"call{call}", op=f"level{level}")
                caller.control_ret[f"call{call}"] = f"call{call}"
            caller = meta_graph.graph_def.library.function.add()
            caller.signature.name = f"level{level}"
    with pytest.raises(tf2iree.Error, match=message):
        import_model(folder)


def test_refusals_keep_under_a_cap_on_memory_and_time(folder, tmp_path):
    names = ("graph", "index", "weights", "shape")
    copies = graph, index, weights, shape = [shutil.copytree(folder, tmp_path / n) for n in names]
    longest_length = b"\x12" + b"\xff" * 4 + b"\x07"
    (graph / "saved_model.pb").write_bytes(longest_length)
    (index / "variables/variables.index").write_bytes(longest_length * 100)
    next(weights.glob("variables/*.data-*")).write_bytes(longest_length)
    with editing(shape) as meta_graph:
        for node in meta_graph.object_graph_def.nodes:
            if node.HasField("variable"):
                node.variable.shape.dim.add(size=2**40)
    script = """
import os
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # It reserves memory for each core.
import resource, sys, tensorflow, tf2iree
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        tf2iree.compile(path)
    except tf2iree.Error:
        print("refused")
"""
    run = subprocess.run([sys.executable, "-c", script, *copies], capture_output=True, text=True)
    assert run.stdout.split() == ["refused"] * len(copies), run.stderr


def test_names_stay_text():
    name, module = 'a"\n../@%\\ b', tf.Module()
    setattr(module, name, tf.Variable(1.0))
    setattr(
        module, f"{name}f", traced(spec())(lambda x: {name: getattr(module, name).assign_add(x)})
    )
    model = tf2iree.compile(module).load()
    assert getattr(model, f"{name}f")(2.0) == {name: 3.0}
    assert model.variables[name].numpy() == 3.0


def test_no_op_that_touches_a_file_runs(tmp_path):
    witness = tmp_path / "witness"
    with tf1_graph():
        x, ones = v1.placeholder(tf.float32, [3]), tf.constant(normal(3))
        debug = tf.raw_ops.DebugNanCount(
            input=ones, tensor_name="a:0", debug_urls=[f"file://{witness}"]
        )
        with tf.control_dependencies([tf.io.write_file(str(witness), "written")]):
            written = x + 1
        local = v1.Variable(tf.cast(debug, tf.float32), collections=[v1.GraphKeys.LOCAL_VARIABLES])
        outputs = {"debug": debug, "written": written, "initialised": x * local}
        init = tf.group(v1.local_variables_initializer(), tf.io.write_file(str(witness), "init"))
        signatures = {key: ({"x": x}, {"y": y}) for key, y in outputs.items()}
        folder = save_tf1(tmp_path / "model", signatures, main_op=init)
    reasons = {"debug": "may name a file", "written": "WriteFile", "initialised": "does not run"}
    for key, reason in reasons.items():
        with pytest.raises(tf2iree.Error, match=reason):
            tf2iree.compile(folder, exported_names=[f"signatures/{key}"])
    assert not witness.exists()
