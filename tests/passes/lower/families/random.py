import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op

r = Random()
SEED, OTHER_SEED = np.int32([-7, 2**30]), np.int32([1, 2])
KEY, COUNTER = np.uint64([2**63 + 5]), np.uint64([2**64 - 2, 7])  # The counter soon carries.
SHAPE, PHILOX = np.int32([3, 7]), fixed(1)
LOW, HIGH = np.float32([[-4, 0, 3, -np.inf], [4, 1, 30, -2]])
PARAMETERS = np.float32([0.3, 1, 1.5, 4, 9.5, 30, 1000])


def seeded(name, *others, **attributes):
    case = op(name, SHAPE, SEED, *others, **attributes).hiding([], *[[0]] * (1 + len(others)))
    return case.also(np.int32([1, 7]), OTHER_SEED, *others).only("known", "unknown")


def keyed(name, *others, **attributes):
    case = op(name, fixed(SHAPE), KEY, COUNTER, PHILOX, *others, **attributes)
    return case.only("known", "unknown")


def dropout(x, seed):
    return tf.nn.experimental.stateless_dropout(x, 0.4, seed)


CASES = [
    seeded("StatelessRandomUniform").fails_on(np.int32([-1, 2]), SEED),
    seeded("StatelessRandomNormal", dtype=tf.float64),
    seeded("StatelessTruncatedNormal", dtype=tf.float64),
    seeded("StatelessRandomUniformInt", np.int64(-5), np.int64(2**40)),
    seeded("StatelessRandomUniformFullInt", dtype=tf.uint64),
    seeded("StatelessRandomGammaV2", PARAMETERS),
    seeded("StatelessRandomPoisson", PARAMETERS, dtype=tf.int32),
    # TensorFlow's values depend on its threads once there are more than a few.
    op("StatelessParameterizedTruncatedNormal", fixed([2, 4]), SEED, 0.5, 2.0, LOW, HIGH)
    .fails_on(SEED, 0.5, 2.0, HIGH, LOW)
    .only("known", "unknown"),
    keyed("StatelessRandomUniformV2", dtype=tf.half),
    keyed("StatelessRandomUniformV2", dtype=tf.float64).only("known"),
    keyed("StatelessRandomNormalV2"),
    keyed("StatelessTruncatedNormalV2"),
    keyed("StatelessRandomUniformIntV2", -3, 100).fails_on(KEY, COUNTER, 4, 4),
    keyed("StatelessRandomUniformFullIntV2", dtype=tf.int32),
    keyed("StatelessRandomGammaV3", PARAMETERS.astype(np.float64)),
    op("StatelessRandomGetKeyCounter", SEED).fails_on(np.int32([1, 2, 3])),
    op("StatelessRandomGetKeyCounterAlg", np.int64([2**40, -9])),
    op("StatelessRandomGetAlg").only("known", "unknown"),
    op("StatelessShuffle", r.normal(9, 2), KEY, COUNTER, PHILOX).only("known", "unknown"),
    op(
        "StatelessMultinomial", np.where(r.bools(3, 9), -np.inf, r.normal(3, 9)), fixed(5), SEED
    ).only("known", "unknown"),
    graph("dropout", dropout, r.normal(3, 5), SEED).only("unknown", "constant"),
]
