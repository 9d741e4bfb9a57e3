"""The heavy ops, which stay whole until the target is known, and their plain `linalg` forms."""

from tf2iree.dialects.nn.contraction import contract, einsum, matmul
from tf2iree.dialects.nn.convolution import convolve
from tf2iree.dialects.nn.pooling import average_pool, max_pool, sum_pool
from tf2iree.dialects.nn.softmax import softmax
from tf2iree.dialects.nn.windows import Window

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
