"""Our reader of checkpoints and constants, beside TensorFlow's."""

import contextlib
import random
import resource
import subprocess
import sys
from pathlib import Path

import cramjam
import google_crc32c
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import tf2iree
from tf2iree.frontend import protos, schema, tables
from tf2iree.frontend.checkpoint import Checkpoint
from tf2iree.support.dtypes import dtype_named
from tf2iree.support.examples import _varint as varint
from tf2iree.tf_bridge import schema as generator

OLD_DTYPES = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "int32",
    "int64",
    "string",
    "complex64",
    "complex128",
]
OLD_DTYPES += ["float16", "float32", "float64"]
DTYPES = [*OLD_DTYPES, "uint16", "uint32", "uint64", "bfloat16"]


@st.composite
def tensors(draw, dtypes=DTYPES, least_side=0):
    dtype = dtype_named(draw(st.sampled_from(dtypes)))
    shape = draw(arrays.array_shapes(min_dims=0, max_dims=3, min_side=least_side, max_side=5))
    if dtype.hasobject:
        items = st.binary(max_size=3) | st.binary(min_size=130, max_size=140)
        return draw(arrays.arrays(object, shape, elements=items))
    if dtype.name == "bfloat16":
        return draw(arrays.arrays("int8", shape)).astype(dtype)
    return draw(arrays.arrays(dtype, shape, elements={"allow_nan": False}))


def assert_same(ours, theirs):
    theirs = np.asarray(theirs, ours.dtype if isinstance(theirs, bytes) else None)
    assert (ours.dtype, ours.shape, ours.tolist()) == (theirs.dtype, theirs.shape, theirs.tolist())


def slices_of(array, cut):
    """The array in two parts along its last axis, each with TensorFlow's spelling of its place."""
    if not array.ndim or not 0 < cut < array.shape[-1]:
        return [("", array)]
    whole, rest = " ".join(map(str, array.shape)), "-:" * (array.ndim - 1)
    spans = (0, cut), (cut, array.shape[-1] - cut)
    return [(f"{whole} {rest}{at},{n}", array[..., at : at + n]) for at, n in spans]


def save_bundle(prefix, named, cut=0):
    """Each slice goes into a shard of its own."""
    parts = [(name, *part) for name, array in named.items() for part in slices_of(array, cut)]
    for number, (name, place, part) in enumerate(parts):
        tf.raw_ops.SaveV2(
            prefix=f"{prefix}_{number}",
            tensor_names=[name],
            shape_and_slices=[place],
            tensors=[tf.constant(part, tf.as_dtype(part.dtype))],
        )
    shards = [f"{prefix}_{number}" for number in range(len(parts))]
    tf.raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=shards, destination_prefix=str(prefix), delete_old_dirs=False
    )


def save_single_file(prefix, named, cut=0):
    parts = [(name, *part) for name, array in named.items() for part in slices_of(array, cut)]
    names, places, values = zip(*parts, strict=True)
    data = [tf.constant(each, tf.as_dtype(each.dtype)) for each in values]
    tf.raw_ops.SaveSlices(
        filename=str(prefix), tensor_names=names, shapes_and_slices=places, data=data
    )


NAMES = st.sampled_from(["a", "a/kernel", "a/kernel_1", "é \t", "z" * 200])


def check_round_trip(folder, save, named, cut):
    save(folder / "ckpt", named, cut)
    theirs = tf.compat.v1.train.NewCheckpointReader(str(folder / "ckpt"))
    for name in named:
        assert_same(Checkpoint(folder, "ckpt").read(name), theirs.get_tensor(name))


@settings(max_examples=60)
@given(st.dictionaries(NAMES, tensors(), min_size=1), st.just(0))
def test_a_sharded_bundle_is_read_as_tensorflow_reads_it(tmp_path_factory, named, cut):
    check_round_trip(tmp_path_factory.mktemp("bundle"), save_bundle, named, cut)


@pytest.mark.parametrize("save", [save_bundle, save_single_file])
@settings(max_examples=40)
@given(st.dictionaries(NAMES, tensors(OLD_DTYPES, least_side=1), min_size=1), st.integers(0, 4))
def test_slices_are_joined(tmp_path_factory, save, named, cut):
    save((folder := tmp_path_factory.mktemp("slices")) / "ckpt", named, cut)
    for name, array in named.items():
        assert_same(Checkpoint(folder, "ckpt").read(name), array)


@pytest.mark.parametrize("cut", [63, 64, 8191, 8192, 2**20])
def test_the_key_of_a_slice_far_along_is_found(tmp_path, cut):
    check_round_trip(tmp_path, save_bundle, {"x": np.arange(2**20 + 9).astype(np.uint8)}, cut)


def test_an_index_of_many_blocks(tmp_path):
    names = [f"{number:x}{'/scope' * 40}/{number}" for number in range(3000)]
    values = [tf.constant(number) for number in range(3000)]
    tf.raw_ops.SaveV2(
        prefix=str(tmp_path / "ckpt"),
        tensor_names=names,
        shape_and_slices=[""] * 3000,
        tensors=values,
    )
    checkpoint = Checkpoint(tmp_path, "ckpt")
    assert [checkpoint.read(name) for name in names] == list(range(3000))


@settings(max_examples=100)
@given(tensors(), st.booleans())
def test_a_constant_is_read_as_tensorflow_reads_it(array, is_splat):
    one = array.flat[:1].reshape(()) if is_splat and array.size else array
    proto = tf.make_tensor_proto(one, tf.as_dtype(array.dtype), array.shape)
    ours = schema.message("TensorProto").FromString(proto.SerializeToString())
    assert_same(protos.array(ours), tf.make_ndarray(proto))


def test_each_dtype_has_the_name_that_tensorflow_gives_it():
    for enum in {*schema.DATA_TYPES.values_by_number} - {0}:
        with contextlib.suppress(TypeError):  # Its Python lacks the newest.
            assert protos.dtype_name(enum) == tf.as_dtype(enum).base_dtype.name.removeprefix("q")


def test_the_schema_is_that_of_the_installed_tensorflow():
    """In a new process, since tests may register ops."""
    folder = Path(schema.__file__).parent
    script = "from tf2iree.tf_bridge.schema import *; print(repr(generate()))"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=folder.parents[2], text=True
    )
    stored = {name: (folder / name).read_bytes() for name in ("messages.pb", "ops.pb")}
    assert printed.strip() == repr(stored), generator.__doc__


def write_table(path, entries, *, is_compressed=False):
    """With right checksums, so that damage reaches what lies behind them."""

    def block(items):
        rows = (b"\0" + varint(len(key)) + varint(len(value)) + key + value for key, value in items)
        data = b"".join(rows) + bytes(4) + (1).to_bytes(4, "little")
        data = (bytes(cramjam.snappy.compress_raw(data)) if is_compressed else data) + bytes(
            [is_compressed]
        )
        crc = google_crc32c.value(data)
        return data + (((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32).to_bytes(4, "little")

    first = block(sorted(entries.items()))
    index = block([(b"\xff", varint(0) + varint(len(first) - 5))])
    footer = (varint(len(first)) + varint(len(index) - 5)) * 2
    path.write_bytes(
        first + index + footer.ljust(40, b"\0") + (0xDB4775248B80FB57).to_bytes(8, "little")
    )


def entries_of(path):
    return {
        key: bytes(value) for key, value in tables.read_table(memoryview(path.read_bytes())).items()
    }


SAMPLES = {"x": np.arange(12.0).reshape(3, 4), "words": np.array([b"ab", b"", b"c"], object)}


def test_a_compressed_index(tmp_path):
    save_bundle(tmp_path / "ckpt", SAMPLES)
    write_table(tmp_path / "ckpt.index", entries_of(tmp_path / "ckpt.index"), is_compressed=True)
    theirs = tf.compat.v1.train.NewCheckpointReader(str(tmp_path / "ckpt"))
    assert_same(Checkpoint(tmp_path, "ckpt").read("x"), theirs.get_tensor("x"))


def damaged(data, source):
    at = source.randrange(len(data) + 1)
    noise = source.choice([b"", source.randbytes(1), b"\xff" * source.randint(1, 8) + b"\x7f"])
    return data[:at] + noise + data[at + source.choice([0, 1, 1, len(data)]) :]


@contextlib.contextmanager
def memory_capped(extra_bytes):
    pages, limits = (
        int(Path("/proc/self/statm").read_text().split()[0]),
        resource.getrlimit(resource.RLIMIT_AS),
    )
    resource.setrlimit(
        resource.RLIMIT_AS, (pages * resource.getpagesize() + extra_bytes, limits[1])
    )
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.mark.parametrize(
    ("save", "table"), [(save_bundle, "ckpt.index"), (save_single_file, "ckpt")]
)
def test_any_damage_is_harmless_or_a_quick_error(tmp_path, save, table):
    save(tmp_path / "ckpt", SAMPLES, cut=2)
    files, entries = (
        {path: path.read_bytes() for path in tmp_path.iterdir()},
        entries_of(tmp_path / table),
    )
    refusals, start = 0, resource.getrusage(resource.RUSAGE_THREAD).ru_utime
    for seed in range(1500):
        source = random.Random(seed)
        path, key = source.choice(sorted(files)), source.choice(sorted(entries))
        if is_forged := seed % 3:
            write_table(path := tmp_path / table, entries | {key: damaged(entries[key], source)})
        else:
            path.write_bytes(damaged(files[path], source))
        try:
            with memory_capped(2**28):
                found = {name: Checkpoint(tmp_path, "ckpt").read(name) for name in SAMPLES}
        except tf2iree.Error:
            refusals += 1
        else:
            assert is_forged or all(np.array_equal(found[name], SAMPLES[name]) for name in found)
        path.write_bytes(files[path])
    assert refusals > 750 and resource.getrusage(resource.RUSAGE_THREAD).ru_utime - start < 60
