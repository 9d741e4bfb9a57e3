"""The heavy ops, which stay whole until the target is known, and their plain `linalg` forms."""

from tf2iree.nn.contraction import contract, einsum, matmul
from tf2iree.nn.convolution import convolve
from tf2iree.nn.pooling import average_pool, max_pool, sum_pool
from tf2iree.nn.softmax import softmax
from tf2iree.nn.windows import Window

__all__ = [
    "Window",
    "average_pool",
    "contract",
    "convolve",
    "einsum",
    "matmul",
    "max_pool",
    "softmax",
    "sum_pool",
]
