import numpy as np
import tensorflow as tf

from ..table import SPECIALS, Random, graph, op

r = Random()
X = np.concatenate([SPECIALS, 4 * r.normal(12), np.float32([-100, -20, 6, 20, 100])])
FINITE, DY = (
    np.append(4 * r.normal(12), np.float32([0, 6])),
    np.append(r.normal(12), np.float32([0, 1])),
)
BY_INPUT = ("ReluGrad", "Relu6Grad", "EluGrad", "SeluGrad", "SoftplusGrad", "SoftsignGrad")
BY_OUTPUT = ("SigmoidGrad", "TanhGrad", "ReciprocalGrad", "InvGrad", "SqrtGrad", "RsqrtGrad")

CASES = [
    *(op(name, X) for name in ("Relu", "Relu6", "Elu", "Selu", "Sigmoid", "Softplus", "Softsign")),
    op("LeakyRelu", X, alpha=0.3),
    op("Relu6", np.int8([-3, 4, 100])).only("unknown"),
    graph(
        "doubles", lambda x: (tf.sigmoid(x), tf.nn.softplus(x), tf.nn.selu(x)), X.astype("f8")
    ).only("unknown"),
    graph("gelu", tf.nn.gelu, FINITE).only("unknown"),
    *(op(name, DY, FINITE).fails_on(DY, FINITE[:1]) for name in BY_INPUT),
    op("LeakyReluGrad", DY, FINITE, alpha=0.3),
    *(op(name, FINITE, DY) for name in BY_OUTPUT),
    op("RsqrtGrad", *r.normal(2, 4, dtype=np.complex64)).only("unknown"),
]
