"""Mutates the input of each compiled parser. It must answer as TensorFlow does, or fail."""

import numpy as np
import pytest
import tensorflow as tf
from random_graphs.forms import garbage_in_new_memory

import tf2iree
from tf2iree.support.dtypes import as_array

from . import records
from .table import Random
from .texts import text

ROUNDS = 400
PARSERS = {
    "example": (lambda x: records.parse_examples(x[None]), records.EXAMPLES),
    "csv": (records.parse_csv, records.CSV),
    "wav": (lambda x: list(tf.audio.decode_wav(x)), [records.wav(Random(), 3, 2)]),
    "base64": (lambda x: [tf.io.decode_base64(x)], text("QUJD", "QQ==", "-_8")),
    "number": (lambda x: [tf.strings.to_number(x)], text("-1.25e+3", " inf", "007.5")),
    "utf_8": (lambda x: [tf.strings.unicode_decode(x, "UTF-8", "strict")], text("aé青🎬")),
    "png": (lambda x: [tf.io.decode_png(x, 3)], [records.image_file(Random(), "RGB", "PNG")]),
}
THEIR_FAILURES = (tf.errors.OpError, UnicodeDecodeError)  # A message may quote the input.
STRICTER = {"number", "png"}
"""TensorFlow also takes hexadecimal floats, and some damaged images."""
LAXER = {"png"}
"""Pillow does not check all checksums."""


@pytest.fixture(scope="module")
def compiled():
    module = tf.Module()
    for name, (parse, _) in PARSERS.items():
        setattr(module, name, tf.function(parse, [tf.TensorSpec([], tf.string)], autograph=False))
    with garbage_in_new_memory():
        return tf2iree.compile(module).load(threads=1)


def mutated(data, r):
    data = bytearray(data)
    for _ in range(r.integers(1, 3)):
        at, other = r.integers(0, len(data) + 1, 2).tolist()
        byte = bytes([r.generator.choice([*b'\0\1\2\x7f\x80\xff",', r.integers(0, 256)])])
        pieces = [b"", byte, data[other : other + 3]]
        data[at : at + r.generator.choice([0, 1, 1, 1, 999])] = pieces[r.integers(0, 3)]
    return bytes(data)


def outcome(parse, data, failure):
    try:
        return [as_array(each).tolist() for each in parse(data)]
    except failure:
        return None


@pytest.mark.parametrize("name", PARSERS)
def test_a_parser_agrees_with_tensorflow_on_damaged_input(name, compiled):
    parse, seeds = PARSERS[name]
    r, failures = Random(), 0
    for n in range(ROUNDS):
        data = mutated(seeds[n % len(seeds)], r)
        ours = outcome(compiled[name], data, tf2iree.Error)
        theirs = outcome(parse, tf.constant(data), THEIR_FAILURES)
        failures += ours is None
        if not (ours is None and name in STRICTER) and not (theirs is None and name in LAXER):
            assert repr(ours) == repr(theirs), data
    assert 0 < failures < ROUNDS


def test_a_flat_function_stays_within_an_argument_that_is_packed_wrongly(compiled, monkeypatch):
    def damaged(description, arrays):
        (packed,) = pack(description, arrays)
        packed = packed.copy()
        packed[r.generator.choice([*range(12), *range(-36, 0)], 2)] = r.integers(0, 256, 2)
        return [packed[: r.generator.choice([3, 9, packed.size, packed.size])]]

    r, pack = Random(), tf2iree.runtime.session.packed_arguments
    monkeypatch.setattr(tf2iree.runtime.session, "packed_arguments", damaged)
    results = [outcome(compiled.png, PARSERS["png"][1][0], tf2iree.Error) for _ in range(ROUNDS)]
    sizes = {np.size(each) for each in results if each is not None}
    assert None in results
    assert max(sizes) <= 5 * 7 * 4 + len(PARSERS["png"][1][0])
