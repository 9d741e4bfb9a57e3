"""The WebAssembly module and its loader, in Node."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from programs import output_of

import tf2iree

from .conftest import WEIGHTS


def test_it_runs_in_node(ledger, tmp_path):
    tf2iree.compile(ledger, "wasm").save(tmp_path)
    shutil.copy(Path(__file__).with_name("checks.mjs"), tmp_path)
    x = np.random.default_rng(0).random((7, 300), np.float32)
    x.tofile(tmp_path / "x.bin")
    y = json.loads(output_of("node", "checks.mjs", cwd=tmp_path))
    np.testing.assert_allclose(np.reshape(y, (7, 200)), (x @ WEIGHTS).clip(0), atol=1e-5)
    types = (tmp_path / "model.d.mts").read_text()
    assert '"project"(inputs: { x: Input<Float32Array> }): { x: Tensor<Float32Array>;' in types
    with pytest.raises(tf2iree.Error, match=r"import its model.mjs in JavaScript"):
        tf2iree.load(tmp_path)
