from functools import partial

import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op, without_folding
from ..texts import random_text, text

r = Random()
OF_EACH_LENGTH = [sign * (1234567890123456789 // 10**n) for n in range(20) for sign in (1, -1)]


def hashed(x):
    return tf.strings.to_hash_bucket_fast(tf.as_string(x), 1_000_003)


def crossed(*columns):
    result = tf.sparse.cross_hashed(list(columns), num_buckets=1000)
    return result.indices, result.values, result.dense_shape


def crossed_sparse(cross, words, numbers):
    result = cross([tf.sparse.from_dense(words), numbers])
    return result.indices, result.values, result.dense_shape


def crossed_ragged(cross, values, other):
    result = cross([tf.RaggedTensor.from_row_lengths(values, [2, 0, 3]), other])
    return result.values, result.row_splits


def ids(*shape):
    return r.integers(-(2**40), 2**40, *shape, dtype=np.int64)


TEXTS = text(*(r.integers(0, 256, n, dtype=np.uint8).tobytes() for n in [*range(140), 1000]))
WORDS = random_text(r, 3, 4, longest=1)
SALTED = {
    "num_buckets": fixed(np.int64(99)),
    "strong_hash": fixed(True),
    "salt": fixed(np.int64([3, -5])),
}

CASES = without_folding(
    graph("_TensorToHashBucketFast", hashed, np.int64([*OF_EACH_LENGTH, -(2**63)])),
    graph("_TensorToHashBucketFast", hashed, np.int8([[-128, 7]])).only("known"),
    graph("SparseCross", crossed, ids(3, 2), ids(3, 3)).fails_on(ids(3, 2), ids(2, 3)),
    graph("RaggedCross", partial(crossed_ragged, tf.ragged.cross_hashed), ids(5), ids(3, 2)),
    *(
        case.only("unknown")
        for case in [
            op("StringToHashBucketFast", TEXTS, num_buckets=2**63 - 1),
            op("StringToHashBucketStrong", TEXTS, num_buckets=2**63 - 1, key=[133, -7]),
            op("StringToHashBucket", TEXTS, num_buckets=2**63 - 1),
            op("Fingerprint", WORDS, fixed("farmhash64")),
            op("Fingerprint", ids(3, 2), fixed("farmhash64")),
            graph("SparseCross", partial(crossed_sparse, tf.sparse.cross_hashed), WORDS, ids(3, 2)),
            graph("SparseCrossV2", partial(crossed_sparse, tf.sparse.cross), WORDS, ids(3, 2)),
            graph("RaggedCross", partial(crossed_ragged, tf.ragged.cross), ids(5), WORDS),
            op("SparseCrossHashed", (), (), (), (WORDS, WORDS[::-1]), *SALTED.values()),
        ]
    ),
)
