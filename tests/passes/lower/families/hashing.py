import numpy as np
import tensorflow as tf

from ..table import Random, graph, without_folding

r = Random()
OF_EACH_LENGTH = [sign * (1234567890123456789 // 10**n) for n in range(20) for sign in (1, -1)]


def hashed(x):
    return tf.strings.to_hash_bucket_fast(tf.as_string(x), 1_000_003)


def crossed(*columns):
    result = tf.sparse.cross_hashed(list(columns), num_buckets=1000)
    return result.indices, result.values, result.dense_shape


def ids(*shape):
    return r.integers(-(2**40), 2**40, *shape, dtype=np.int64)


CASES = without_folding(
    graph("_TensorToHashBucketFast", hashed, np.int64([*OF_EACH_LENGTH, -(2**63)])),
    graph("_TensorToHashBucketFast", hashed, np.int8([[-128, 7]])).only("known"),
    graph("SparseCross", crossed, ids(3, 2), ids(3, 3)).fails_on(ids(3, 2), ids(2, 3)),
)
