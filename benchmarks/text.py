"""Times a text classifier and a `tf.Example` model beside TensorFlow, and a large vocabulary.

python -m benchmarks.text [--threads N]
"""

from __future__ import annotations

import argparse
import functools
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tf2iree
from tf2iree.tools.benchmarking.peers import limit_tensorflow_threads
from tf2iree.tools.benchmarking.timing import median_times

ROUNDS = 5
SPEEDUP = 3
WORDS = 20_000
RANDOM = np.random.default_rng(0)


def vocabulary(count: int) -> list[str]:
    return [np.base_repr(n * 7919 + 1296, 36).lower() for n in range(count)]


def words(count: int, among: int = WORDS) -> list[str]:
    """As in real text, a few are common, and some are in no vocabulary."""
    ranks = np.minimum(RANDOM.zipf(1.1, count), 2 * among)
    return [np.base_repr(n * 7919 + 1296, 36).lower() for n in ranks]


def save_classifier(path: Path) -> None:
    vectorize = keras.layers.TextVectorization(
        vocabulary=vocabulary(WORDS), output_sequence_length=64
    )
    layers = [
        keras.Input([1], dtype="string", name="x"),
        vectorize,
        keras.layers.Embedding(WORDS + 2, 32),
        keras.layers.GlobalAveragePooling1D(),
        keras.layers.Dense(32, "relu"),
        keras.layers.Dense(2, "softmax"),
    ]
    keras.Sequential(layers).export(str(path), verbose=False)


def reviews(batch: int) -> Any:
    return np.array(
        [[f"{' '.join(words(20)).title()}, {' '.join(words(20))}!".encode()] for _ in range(batch)],
        object,
    )


def save_ranker(path: Path) -> None:
    """Eight numbers, four words from vocabularies, and a hashed list of tags."""
    spec = {
        **{f"number_{n}": tf.io.FixedLenFeature([1], tf.float32, [0.0]) for n in range(8)},
        **{f"word_{n}": tf.io.FixedLenFeature([], tf.string, "") for n in range(4)},
        "tags": tf.io.FixedLenSequenceFeature([], tf.string, allow_missing=True),
    }
    model = tf.Module()
    model.table = static_table(WORDS)
    model.embeddings = tf.Variable(RANDOM.normal(size=(WORDS, 8)).astype(np.float32))
    model.hidden, model.last = (
        tf.Variable(tf.random.normal(each) / 8) for each in ([48, 64], [64, 1])
    )

    def serve(x: tf.Tensor) -> tf.Tensor:
        features = tf.io.parse_example(x, spec)
        tags = tf.gather(model.embeddings, tf.strings.to_hash_bucket_fast(features["tags"], WORDS))
        parts = [
            *(features[f"number_{n}"] for n in range(8)),
            *(
                tf.gather(model.embeddings, model.table.lookup(features[f"word_{n}"]))
                for n in range(4)
            ),
            tf.reduce_sum(tags, 1),
        ]
        return tf.sigmoid(tf.nn.relu(tf.concat(parts, 1) @ model.hidden) @ model.last)

    model.serve = tf.function(serve, input_signature=[tf.TensorSpec([None], tf.string)])
    tf.saved_model.save(model, str(path))


def examples(batch: int) -> Any:
    def example() -> bytes:
        features = {
            **{f"number_{n}": {"float_list": {"value": [RANDOM.normal()]}} for n in range(8)},
            **{f"word_{n}": {"bytes_list": {"value": [words(1)[0].encode()]}} for n in range(4)},
            "tags": {"bytes_list": {"value": [each.encode() for each in words(5)]}},
        }
        return tf.train.Example(features={"feature": features}).SerializeToString()

    return np.array([example() for _ in range(batch)], object)


def static_table(count: int) -> Any:
    contents = tf.lookup.KeyValueTensorInitializer(vocabulary(count), tf.range(count))
    return tf.lookup.StaticHashTable(contents, 0)


def race(path: Path, draw: Callable[[int], Any], threads: int) -> Iterator[tuple[str, bool]]:
    ours, theirs = tf2iree.compile(path).load(threads=threads), tf.saved_model.load(str(path))
    for batch in (1, 256):
        x = draw(batch)
        runners = {"ours": lambda x=x: ours.serve(x), "theirs": lambda x=x: theirs.serve(x).numpy()}
        np.testing.assert_allclose(runners["ours"](), runners["theirs"](), rtol=1e-4)
        us, them = (1e6 * each for each in median_times(runners, ROUNDS).values())
        times = f"{us:.0f} µs, TensorFlow {them:.0f} µs, ratio {them / us:.2f}"
        yield f"{path.name}, batch {batch}: {times}", them >= SPEEDUP * us


def scale_vocabulary(folder: Path, threads: int) -> Iterator[tuple[str, bool]]:
    seconds, runners, x = [], {}, np.array([each.encode() for each in words(256, 1000)], object)
    for count in (1000, 1_000_000):
        model = tf.Module()
        model.table = static_table(count)
        model.find = tf.function(
            model.table.lookup, input_signature=[tf.TensorSpec([None], tf.string)]
        )
        tf.saved_model.save(model, str(folder / f"words_{count}"))
        start = time.perf_counter()
        artifact = tf2iree.compile(folder / f"words_{count}")
        seconds.append(time.perf_counter() - start)
        runners[str(count)] = functools.partial(artifact.load(threads=threads).find, x)
    small, large = seconds
    yield f"compiling 1,000 words: {small:.1f} s, a million: {large:.1f} s", large < 2 * small + 10
    small, large = (1e6 * each for each in median_times(runners, ROUNDS).values())
    yield (
        f"256 lookups in 1,000 words: {small:.0f} µs, in a million: {large:.0f} µs",
        large < 1.25 * small,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=1)
    threads, misses = parser.parse_args().threads, 0
    limit_tensorflow_threads(threads)
    with tempfile.TemporaryDirectory() as name:
        save_classifier(classifier := Path(name, "classifier"))
        save_ranker(ranker := Path(name, "ranker"))
        measures = (
            race(classifier, reviews, threads),
            race(ranker, examples, threads),
            scale_vocabulary(Path(name), threads),
        )
        for line, is_met in (each for measure in measures for each in measure):
            print("ok  " if is_met else "MISS", line, flush=True)
            misses += not is_met
    sys.exit(misses > 0)


if __name__ == "__main__":
    main()
