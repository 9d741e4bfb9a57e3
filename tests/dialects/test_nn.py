"""The types of the `nn` ops. `lit_tests/dialects/` has their verifiers."""

import numpy as np
from array_programs import compile_programs

from tf2iree.dialects import nn

PIPELINE = "optimize,select-cpu-kernels,nn-expand-to-linalg"


def test_narrow_operands_are_summed_in_their_accumulator():
    def program(a, b, image, half):
        window = nn.Window.over([1], [1], [1], "VALID")
        return (
            nn.matmul(a, b, dtype="int32"),
            nn.convolve(image, b.reshape(1, 64, 3), window, dtype="float32", accumulator="int32"),
            nn.einsum("k,k->", half, half, dtype="float32"),
        )

    random = np.random.default_rng(0)
    a, b = (random.integers(-128, 128, shape, np.int8) for shape in ([2, 64], [64, 3]))
    inputs = a, b, a[:, None], np.full(64, 100, np.float16)
    specs = [(x.shape, x.dtype) for x in inputs]
    call = compile_programs({"f": (program, specs)}, PIPELINE)
    product, convolved, squares = call("f", *inputs)
    expected = a.astype(np.int32) @ b
    np.testing.assert_array_equal(product, expected, strict=True)
    np.testing.assert_array_equal(convolved, expected[:, None].astype(np.float32), strict=True)
    assert squares == 640_000  # More than `float16` can hold.
