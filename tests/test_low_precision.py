"""`weights=`, `precision=` and `calibration=`, and the models that come quantized or mixed."""

import functools
import io
import json
import re
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from random_graphs.prelude import integers, trained

import tf2iree
from tf2iree.backend.targets.cpu import find_cpu
from tf2iree.ir import statistics
from tf2iree.runtime.vmfb import Vmfb

IMAGES = trained(0, [40, 12, 12, 16])
needs_kernels = pytest.mark.skipif(not find_cpu("host").kernel_features, reason="it needs kernels")


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((12, 12, 16), name="x"),
            layers.Conv2D(64, 3, 2, "same", activation="relu", name="stem"),
            layers.DepthwiseConv2D(3, activation="relu"),
            layers.Flatten(),
            layers.Dense(128, "relu", name="hidden"),
            layers.Dense(3, name="logits"),
        ]
    )
    path = tmp_path_factory.mktemp("network") / "model"
    model.export(str(path), verbose=False)
    return path, 4 * model.count_params(), model(IMAGES).numpy()


def error(actual, expected):
    actual, expected = np.asarray(actual, np.float32), np.asarray(expected, np.float32)
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def weight_bytes(artifact):
    return Vmfb(artifact).contents.weights


def module_of(**functions):
    module = tf.Module()
    module.unused = tf.function(lambda: 0, input_signature=[])  # A lone function gets a signature.
    for name, (function, *signature) in functions.items():
        setattr(module, name, tf.function(function, input_signature=signature))
    return module


@pytest.mark.parametrize(
    ("options", "bits", "most_error"),
    [
        ({}, 32, 1e-6),
        ({"weights": "float16"}, 16, 1e-3),
        ({"weights": "bfloat16"}, 16, 1e-2),
        ({"weights": "int8"}, 8, 2e-2),
        ({"weights": "int4"}, 4.25, 0.3),
        ({"precision": "bfloat16"}, 16, 2e-2),
        ({"precision": "int8"}, 8, 3e-2),
        (
            {"precision": "int8", "calibration": {"serve": [(IMAGES,), {"args_0": -IMAGES}] * 2}},
            8,
            3e-2,
        ),
        ({"weights": "int4", "cpu": "x86_64"}, 4.25, 0.3),
    ],
    ids=lambda each: (
        " ".join(v if isinstance(v, str) else k for k, v in each.items())
        if isinstance(each, dict)
        else ""
    ),
)
def test_a_model_is_as_small_as_its_weights_and_answers_nearly_alike(
    network, options, bits, most_error
):
    path, float_bytes, expected = network
    artifact = tf2iree.compile(path, **options)
    assert 0.95 < weight_bytes(artifact) / (float_bytes * bits / 32) < 1.1
    assert error(artifact.load().serve(IMAGES), expected) < most_error


@pytest.mark.parametrize(
    ("cpu", "precision", "opcode"),
    [
        ("cascadelake", "int8", rb"\x62[\x02-\xf2].[\x40-\x4f]\x50"),
        ("alderlake", "int8", rb"\xc4[\x02-\xe2].\x50"),
        ("skylake-avx512", "int8", rb"\x62[\x02-\xf2].[\x40-\x4f]\x04"),
        ("znver4", "bfloat16", rb"\x62[\x02-\xf2].[\x40-\x5f]\x52"),
    ],
    ids=["vpdpbusd", "vpdpbusd of 256 bits", "vpmaddubsw", "vdpbf16ps"],
)
def test_a_processor_gets_its_own_instruction(network, cpu, precision, opcode):
    artifact = tf2iree.compile(network[0], cpu=cpu, precision=precision)
    members = zipfile.ZipFile(io.BytesIO(artifact))
    (code,) = (members.read(name) for name in members.namelist() if name.endswith(".so"))
    assert Vmfb(artifact).rounding.precision == precision
    assert len(re.findall(opcode, code, re.DOTALL)) > 20


def test_named_layers_stay_in_float32(network):
    path, float_bytes, expected = network
    compile_ = functools.partial(tf2iree.compile, path, precision="int8")
    assert weight_bytes(compile_(keep_float32=["hidden"])) > 0.9 * float_bytes
    assert error(compile_(keep_float32=["*"]).load().serve(IMAGES), expected) < 1e-6
    with pytest.raises(tf2iree.Error, match=r"no layer .* is named 'hiden'.*hidden"):
        compile_(keep_float32=["hiden"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "int3"}, "weights cannot be 'int3'"),
        ({"precision": "float16"}, "precision cannot be 'float16'"),
        ({"precision": "int8", "weights": "int4"}, "needs weights of int8"),
        ({"keep_float32": ["logits"]}, "only with weights or precision"),
        ({"weights": "int8", "keep_float32": "logits"}, "must be a list of strings"),
        ({"calibration": {"serve": [(IMAGES,)]}}, "only for the precision int8"),
    ],
)
def test_options_that_do_not_fit_are_refused(network, options, message):
    with pytest.raises(tf2iree.Error, match=message):
        tf2iree.compile(network[0], **options)


@pytest.mark.parametrize(
    ("calibration", "message"),
    [
        ({}, "is empty"),
        ({"serve": []}, "is empty"),
        ({"serve": [(IMAGES[:0],)]}, "is empty"),
        ([(IMAGES,)], "a list of calls"),
        ({"serve": [IMAGES]}, "a list of calls"),
        ({"serve": [(IMAGES,), (IMAGES * np.nan,)]}, "call 2 of 'serve' has NaN"),
        ({"serve": [((IMAGES * np.nan).tolist(),)]}, "call 1 of 'serve' .*has NaN"),
        ({"serve": [(IMAGES[:, 1:],)]}, r"(?s)call 1 of 'serve' does not fit.*12, 12, 16"),
        ({"serv": [(IMAGES,)]}, "serve"),
    ],
)
@pytest.mark.parametrize("cpu", [None, "x86_64"])
def test_bad_calibration_data_is_refused(network, calibration, message, cpu):
    with pytest.raises(tf2iree.Error, match=message):
        tf2iree.compile(network[0], cpu=cpu, precision="int8", calibration=calibration)


@needs_kernels
def test_calibration_fixes_ranges_and_cancels_the_mean_error():
    filters, images = trained(1, [1, 1, 64, 64], 0.1), trained(2, [2, 48, 48, 64]) + 20
    module = module_of(
        f=(lambda x: tf.nn.conv2d(x, filters, 1, "SAME"), tf.TensorSpec(images.shape))
    )
    expected, biases = module.f(images), []
    for calibration, kernel in (
        (None, "select_dynamic_quantize"),
        ({"f": [(images,)]}, "select_quantize"),
    ):
        with statistics.recording() as record:
            artifact = tf2iree.compile(module, precision="int8", calibration=calibration)
        assert record.rewrites[kernel] == 1
        biases.append(np.abs(np.mean(artifact.load().f(images) - expected, (0, 1, 2))).mean())
    assert biases[1] < biases[0] / 4


def test_the_commands_take_the_options_and_say_what_the_bytes_are(cli, network, tmp_path):
    np.save(tmp_path / "images.npy", IMAGES)
    file, flags = tmp_path / "model.vmfb", ["--precision=int8", "--keep-float32=logits"]
    done = cli("compile", network[0], "-o", file, *flags, "--calibration", tmp_path / "images.npy")
    assert re.search(
        r"Bytes: 1\d\d.\d kB of weights in int8, .* of kernels.*\nNeeds: any ", done.out
    ), done
    assert done.out.splitlines()[1] in cli("inspect", file).out
    assert (
        sum(json.loads(cli("inspect", file, "--json").out)["bytes"].values()) == file.stat().st_size
    )
    np.save(tmp_path / "images.npy", IMAGES[..., 1:])
    done = cli("compile", network[0], "-o", file, *flags, "--calibration", tmp_path / "images.npy")
    assert (done.status, "calibration call 1 does not fit" in done.err) == (1, True)


def test_verify_judges_low_precision_by_its_own_tolerance(network):
    artifact = tf2iree.compile(network[0], weights="int8", keep_float32=["stem"])
    verify = functools.partial(tf2iree.verify, network[0], artifact, inputs={"serve": [(IMAGES,)]})
    (check,) = (report := verify()).checks
    assert report and 1e-3 < check.error < 0.05 and check.top_class_agreement > 0.9
    assert "root mean square" in str(report) and "top class agrees in" in str(report)
    costly = " ".join(name for name, _ in check.costliest_layers)
    assert "hidden" in costly and "stem" not in costly
    assert not verify(tolerance=1e-3)


@pytest.mark.parametrize("options", [{}, {"precision": "int8"}, {"weights": "int4"}], ids=str)
def test_a_weight_is_stored_once_for_all_its_uses(options):
    table, weights = trained(0, [1500, 256], 0.1), trained(1, [256, 256], 0.06)

    def layer(ids):
        return tf.matmul(tf.gather(table, ids) @ weights, table, transpose_b=True)

    def generate(prompt):
        def step(logits):
            return [layer(tf.argmax(logits[:, :1], 1) + 7) + logits / 2]

        return tf.while_loop(lambda _: True, step, [layer(prompt)[-1:]], maximum_iterations=3)[0]

    module = module_of(
        generate=(generate, tf.TensorSpec([20], tf.int32)),
        score=(layer, tf.TensorSpec([None], tf.int32)),
    )
    artifact, prompt = tf2iree.compile(module, **options), np.arange(20, dtype=np.int32)
    bits, most_error = {"": (32, 1e-6), "int8": (8, 0.03), "int4": (4.25, 0.3)}[
        "".join(options.values())
    ]
    assert weight_bytes(artifact) < 1.1 * (table.size + weights.size) * bits / 8
    for name in ("generate", "score"):
        assert error(artifact.load()[name](prompt), getattr(module, name)(prompt)) < most_error


def test_a_large_shortcut_stays_accurate_as_codes():
    filters = [trained(n, [1, 1, 64, 64], 0.12) for n in range(3)]

    def block(x):
        y = tf.nn.conv2d(x, filters[0], 1, "SAME")
        inner = tf.nn.relu(tf.nn.conv2d(y, filters[1], 1, "SAME"))
        return y + tf.nn.conv2d(inner, filters[2], 1, "SAME")

    module, x = tf.Module(), trained(3, [1, 64, 64, 64])
    module.f = tf.function(block, input_signature=[tf.TensorSpec([None, 64, 64, 64])])
    artifact = tf2iree.compile(module, precision="int8", calibration={"f": [(x,)]})
    expected = block(x).numpy()
    assert abs(artifact.load().f(x) - expected).max() < 0.03 * abs(expected).max()


def test_winograds_weights_are_computed_at_load():
    filters, x = trained(1, [3, 3, 32, 32], 0.1), trained(2, [1, 24, 24, 32])
    module = module_of(f=(lambda x: tf.nn.conv2d(x, filters, 1, "SAME"), tf.TensorSpec(x.shape)))
    with statistics.recording() as record:
        artifact = tf2iree.compile(module, cpu="x86-64-v3")
    assert record.rewrites["select_winograd"] == 1
    assert weight_bytes(artifact) < 1.1 * filters.nbytes


def text_model():
    keras.utils.set_random_seed(0)
    return keras.Sequential(
        [
            keras.Input((6,), dtype="int32"),
            layers.Embedding(50, 256),
            layers.Dense(384, "relu"),
            layers.EinsumDense("abc,cde->abde", (6, 4, 64)),
        ]
    )


@needs_kernels
@pytest.mark.parametrize(("mode", "bits"), [("int8", 8), ("int4", 4.4)])
def test_keras_quantized_layers_get_their_codes_back(mode, bits):
    model, ids = text_model(), integers(0, [3, 6], 0, 49).astype(np.int32)
    count = model.count_params()
    model.quantize(mode)
    with statistics.recording() as record:
        artifact = tf2iree.compile(model)
    assert (record.rewrites["restore_codes"], record.rewrites["select_quantize"]) == (
        2,
        2 * (mode == "int8"),
    )
    assert weight_bytes(artifact) < 1.1 * count * bits / 8
    assert error(artifact.load().serve(ids), model(ids)) < 1e-5


@needs_kernels
def test_training_with_fake_quantization_gets_integer_kernels():
    filters, x = trained(0, [3, 3, 16, 40], 0.1), trained(1, [2, 9, 9, 16])
    peaks, rounding = np.abs(filters).max((0, 1, 2)), tf.quantization

    def layer(x):
        weights = rounding.fake_quant_with_min_max_vars_per_channel(
            filters, -peaks, peaks, narrow_range=True
        )
        x = rounding.fake_quant_with_min_max_vars(x, -2.0, 3.0)
        return tf.nn.conv2d(x, weights, 1, "SAME") * trained(2, [40]) + 1

    module = module_of(f=(layer, tf.TensorSpec([None, 9, 9, 16])))
    with statistics.recording() as record:
        artifact = tf2iree.compile(module)
    assert record.rewrites["select_quantize"] == 1 and weight_bytes(artifact) < filters.nbytes / 3
    assert error(artifact.load().f(x), module.f(x)) < 1e-6


@needs_kernels
@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16], ids=lambda each: each.name)
def test_mixed_precision_gets_the_kernels_and_rounds_where_it_did(dtype):
    """Each sum is exact in `float32`, so only a missing rounding could change a result."""
    filters, dense = (
        tf.cast(integers(n, s, -9, 9), dtype) for n, s in enumerate([[3, 3, 16, 32], [32, 32]])
    )

    def model(product, x, count):
        y = tf.nn.relu(
            tf.nn.conv2d(
                tf.pad(tf.cast(x, dtype), [[0, 0], [1, 1], [1, 1], [0, 0]]), filters, 1, "VALID"
            )
            + 3
        )
        rows = tf.reduce_max(y, [1, 2]) / 256

        def step(rows):
            return [tf.round(product(tf.where(rows > 2, rows, -rows), dense)) / 64]

        (rows,) = tf.while_loop(lambda _: True, step, [rows], maximum_iterations=count)
        return (
            tf.cast(y, tf.float32),
            tf.concat([rows, tf.zeros_like(rows)], 1),
            tf.gather(dense, [count]),
        )

    module = module_of(
        f=(
            lambda x, count: model(tf.matmul, x, count),
            tf.TensorSpec([None, 5, 5, 16]),
            tf.TensorSpec([], tf.int32),
        )
    )
    with statistics.recording() as record:
        ours = tf2iree.compile(module).load().f
    assert record.rewrites["select_convolution"] == record.rewrites["select_contraction"] == 1
    x = integers(2, [3, 5, 5, 16], -50, 50)

    def exact_product(*pair):  # TensorFlow's own rounds some sums of bfloat16 on the way.
        return tf.cast(tf.matmul(*(tf.cast(each, tf.float32) for each in pair)), dtype)

    for actual, expected in zip(ours(x, 2), model(exact_product, x, 2), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)
