"""Singular values and eigenvalues, on the matrices on which the QR method could stall."""

import numpy as np
import pytest
from array_programs import compile_programs

from tf2iree.passes.lower.algorithms.linalg import spectra
from tf2iree.pipelines.standard import SAFEGUARDS

DTYPES = ["float32", "float64", "complex64"]


@pytest.fixture(scope="module")
def call():
    functions = {
        "svd": lambda x: (*spectra.svd(x, is_full=True), spectra.singular_values(x)),
        "eigh": lambda x: (*spectra.eigh(x), spectra.eigh(x, has_vectors=False)[0]),
    }
    return compile_programs(
        {
            f"{name}_{dtype}": (function, [((None, None, None), np.dtype(dtype))])
            for name, function in functions.items()
            for dtype in DTYPES
        },
        ["nn-expand-to-linalg", *SAFEGUARDS, "flatten-control-flow"],
    )


def hard_matrices(rows, columns, dtype):
    random = np.random.default_rng([rows, columns])
    real, imaginary = random.standard_normal((2, 8, rows, columns))
    dense = real + 1j * imaginary if dtype == "complex64" else real
    grades, eye = np.logspace(0, -12, columns), np.eye(rows, columns)
    bands = eye + np.eye(rows, columns, 1) + np.eye(rows, columns, -1)
    kinds = [
        dense,
        dense * grades,
        dense * grades[::-1] * np.logspace(-12, 0, rows)[:, None],
        dense * 1e30,
        dense * 1e-30,
        dense[..., :1] * dense[:, :1],
        dense * (random.random(dense.shape) < 0.15),
        np.triu(bands) * random.integers(0, 2, dense.shape),
        bands * random.integers(-1, 2, dense.shape),
        eye + dense * 1e-7,
        [eye, 0 * eye, 1 + 0 * eye, eye[::-1], bands - eye, np.roll(eye, 1, 0)],
    ]
    return np.concatenate(kinds).astype(dtype)


def check(actual, expected, x):
    """Errors count beside each matrix's largest element."""
    scale = np.linalg.norm(x.astype(complex), axis=(1, 2)).clip(1e-300)
    errors = abs(actual - expected).reshape(len(x), -1).max(1) / scale
    assert errors.max() < 60 * np.finfo(x.dtype).eps, errors.argmax()


def check_unitary(x):
    identity = np.broadcast_to(np.eye(x.shape[-1], dtype=x.dtype), x.shape)
    check(x.conj().mT @ x, identity, identity)


@pytest.mark.parametrize("dtype", DTYPES)
def test_svd_agrees_with_lapack(call, dtype):
    for rows, columns in [(1, 1), (1, 4), (2, 2), (3, 3), (9, 4), (5, 12), (40, 37)]:
        x, count = hard_matrices(rows, columns, dtype), min(rows, columns)
        values, u, v, alone = call(f"svd_{dtype}", x)
        for each in (values, alone):
            check(each, np.linalg.svd(x.astype(complex), compute_uv=False), x)
        check((u[..., :count] * values[:, None]) @ v[..., :count].conj().mT, x, x)
        check_unitary(u)
        check_unitary(v)


@pytest.mark.parametrize("dtype", DTYPES)
def test_eigh_agrees_with_lapack(call, dtype):
    for size in (1, 2, 3, 9, 40):
        x = hard_matrices(size, size, dtype)
        x = x + x.conj().mT
        values, v, alone = call(f"eigh_{dtype}", np.tril(x))
        for each in (values, alone):
            check(each, np.linalg.eigvalsh(x.astype(complex)), x)
        check((v * values[:, None]) @ v.conj().mT, x, x)
        check_unitary(v)


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_a_matrix_that_is_not_finite_gives_nan(call, special):
    x = np.ones((1, 5, 5), np.float32)
    x[0, 3, 1] = special
    assert np.isnan(call("svd_float32", x)[0]).all() and np.isnan(call("eigh_float32", x)[0]).all()
