"""Products, convolutions, pooling and softmax, which stay whole until the target is known.

A rule or a pattern that calls these functions gets the same tuned kernels as the built-in ops.
"""

from tf2iree.dialects.nn import quantization as quantization
from tf2iree.dialects.nn.contraction import Contract, einsum, matmul
from tf2iree.dialects.nn.convolution import Conv, Depthwise, convolve
from tf2iree.dialects.nn.pooling import Pool, average_pool, max_pool, sum_pool
from tf2iree.dialects.nn.softmax import Softmax, softmax
from tf2iree.dialects.nn.windows import Window

__all__ = [
    "Contract",
    "Conv",
    "Depthwise",
    "Pool",
    "Softmax",
    "Window",
    "average_pool",
    "convolve",
    "einsum",
    "matmul",
    "max_pool",
    "softmax",
    "sum_pool",
]
