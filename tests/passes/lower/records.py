"""Serialised records and files for the cases of parsers."""

import io

import numpy as np
import tensorflow as tf
from PIL import Image

from .texts import text

FEATURES = {
    "age": tf.io.FixedLenFeature([], tf.float32, 40.0),
    "name": tf.io.FixedLenFeature([], tf.string, "none"),
    "pair": tf.io.FixedLenFeature([1, 2], tf.int64, [[0, 7]]),
    "id": tf.io.FixedLenFeature([], tf.int64),
    "tags": tf.io.VarLenFeature(tf.string),
    "scores": tf.io.FixedLenSequenceFeature([2], tf.float32, True, -1.0),
    "visits": tf.io.RaggedFeature(tf.int64),
}


def feature(values):
    kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
    return tf.train.Feature(**{kind: {"value": values}})


def features(**values):
    return tf.train.Features(feature={key: feature(each) for key, each in values.items()})


def example(**values):
    return tf.train.Example(features=features(**values)).SerializeToString(deterministic=True)


def sequence(context, **lists):
    steps = {key: {"feature": map(feature, each)} for key, each in lists.items()}
    message = tf.train.SequenceExample(
        context=features(**context), feature_lists={"feature_list": steps}
    )
    return message.SerializeToString(deterministic=True)


EXAMPLES = text(
    example(id=[1], age=[3.5], name=["青".encode()], pair=[-1, 2**40], tags=[b"a", b"", b"bc"]),
    example(id=[-2], unused=[1.0], scores=[1.0, 2.0, 3.0, 4.0], visits=[300, 1]),
    example(id=[3], name=[b"first"]) + example(name=[b"x" * 200], scores=[5.0, 6.0]),
    # An id of 5, which is not packed.
    b"\n\x0c\n\n\n\x02id\x12\x04\x1a\x02\x08\x05",
)
CSV = text("31.5,Ann,3", ",,1", '2e1,"Doe, ""Jo""",-4', 'NA,"",7', '"1", é ,"2"')


def flat(results):
    return tf.nest.flatten(results, expand_composites=True)


def parse_examples(x):
    return flat(tf.io.parse_example(x, FEATURES))


def parse_csv(x):
    return tf.io.decode_csv(x, [[40.0], ["nobody"], tf.constant([], tf.int32)], na_value="NA")


def wav(r, frames, channels):
    return tf.audio.encode_wav(r.uniform(-1, 1, frames, channels), 8000).numpy()


def image_file(r, mode, codec, frames=1, **options):
    first, *others = (
        Image.fromarray(r.integers(0, 256, 5, 7, 4, dtype=np.uint8)).convert(mode)
        for _ in range(frames)
    )
    file = io.BytesIO()
    first.save(
        file, codec, **options, **({"save_all": True, "append_images": others} if others else {})
    )
    return file.getvalue()
