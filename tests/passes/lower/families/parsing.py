import base64

import tensorflow as tf

from ..records import (
    CSV,
    EXAMPLES,
    FEATURES,
    example,
    flat,
    parse_csv,
    parse_examples,
    sequence,
    wav,
)
from ..table import Random, fixed, graph, op
from ..texts import random_text, scalar, text

r = Random()
BYTES = random_text(r, 40)
BLOCKS = text(*(r.normal(4).tobytes() for _ in range(3)))
SEQUENCES = text(
    sequence({"id": [1]}, points=[[1.0, 2.0], [3.0, 4.0]], words=[[b"a"], [b"b", b""]], ids=[[1]]),
    sequence({"id": [2]}, words=[[b"c"]], ids=[[5, 6], [7], [8]]),
)
OLD = {"sparse_types": [tf.string], "dense_shapes": [[]]}


def parse_sequences(x):
    lists = {
        "points": tf.io.FixedLenSequenceFeature([2], tf.float32, True),
        "words": tf.io.VarLenFeature(tf.string),
        "ids": tf.io.RaggedFeature(tf.int64),
    }
    return flat(tf.io.parse_sequence_example(x, {"id": FEATURES["id"]}, lists))


def parse_old_sequence(x):
    results = tf.raw_ops.ParseSingleSequenceExample(
        serialized=x,
        feature_list_dense_missing_assumed_empty=["points"],
        context_sparse_keys=[],
        context_dense_keys=["id"],
        feature_list_sparse_keys=["words"],
        feature_list_dense_keys=["points"],
        context_dense_defaults=[tf.constant([], tf.int64)],
        debug_name="",
        context_dense_shapes=[[]],
        feature_list_sparse_types=[tf.string],
        feature_list_dense_types=[tf.float32],
        feature_list_dense_shapes=[[2]],
    )
    return flat(results)


def parse_tensor(x):
    return tf.ensure_shape(tf.io.parse_tensor(x, tf.float32), [None, 2])


def serialised(x):
    return scalar(tf.io.serialize_tensor(x).numpy())


CASES = [
    case.only("unknown")
    for case in [
        graph("ParseExampleV2", parse_examples, EXAMPLES)
        .also(text())
        .fails_on(text(example(age=[1.0])))
        .fails_on(text(example(id=[1.0])))
        .fails_on(text(example(id=[1, 2])))
        .fails_on(text(example(id=[1], scores=[1.0]))),
        graph("ParseExampleV2", parse_examples, scalar(EXAMPLES[0])),
        op(
            "ParseExample",
            EXAMPLES,
            fixed(text()),
            (fixed("tags"),),
            (fixed("age"),),
            (1.0,),
            **OLD,
        ),
        graph("ParseSequenceExampleV2", parse_sequences, SEQUENCES).fails_on(
            text(sequence({"id": [1]}, points=[[1.0]]))
        ),
        op(
            "ParseSingleExample",
            scalar(EXAMPLES[0]),
            (1.0,),
            num_sparse=1,
            sparse_keys=["tags"],
            dense_keys=["age"],
            **OLD,
        ),
        graph("ParseSingleSequenceExample", parse_old_sequence, scalar(SEQUENCES[0])).also(
            scalar(SEQUENCES[1])
        ),
        graph("ParseTensor", parse_tensor, serialised(r.normal(3, 2)))
        .also(serialised(r.normal(0, 2)))
        .fails_on(serialised([[1, 2]])),
        graph("DecodeCSV", parse_csv, CSV)
        .fails_on(text("1,a"))
        .fails_on(text("1,a,"))
        .fails_on(text('1,a"b,2')),
        op("DecodeCSV", CSV, (fixed(["?"]),), select_cols=[1]),
        op("DecodeBase64", text(*map(base64.urlsafe_b64encode, BYTES), "QQ"))
        .fails_on(text("+/8"))
        .fails_on(text("Q")),
        op("EncodeBase64", BYTES, pad=True),
        op("DecodeRaw", BLOCKS, out_type=tf.float32)
        .fails_on(text("abcd", ""))
        .fails_on(text("abc")),
        op("DecodePaddedRaw", BYTES, 6, out_type=tf.int16, little_endian=False),
        op("DecodeWav", scalar(wav(r, 9, 2))).fails_on(scalar(wav(r, 9, 2)[:-1])),
        op("DecodeWav", scalar(wav(r, 9, 1)), desired_channels=2, desired_samples=12),
    ]
]
