import numpy as np

from ..table import Random, op

r = Random()
LOGITS = r.normal(3, 5) * np.float32([[1], [5], [200]])
MASKED = np.where(np.eye(3, 5, dtype=bool), -np.inf, LOGITS)

CASES = [
    op("Softmax", LOGITS).also(MASKED).also(r.normal(0, 4)),
    op("Softmax", r.normal(2, 2, 3, dtype=np.float64)).only("unknown"),
    op("LogSoftmax", LOGITS).also(MASKED),
    op("LogSoftmax", r.normal(2, 3, dtype=np.float16)).only("unknown"),
    op("SoftmaxCrossEntropyWithLogits", LOGITS, r.uniform(0, 1, 3, 5)).also(
        LOGITS, r.uniform(0, 1, 1, 5)
    ),
    op("SparseSoftmaxCrossEntropyWithLogits", LOGITS, [4, 0, 2])
    .also(MASKED, [4, 0, 1])
    .fails_on(LOGITS, [5, 0, 2])
    .fails_on(LOGITS, [1]),
    op("L2Loss", r.normal(2, 3)),
]
