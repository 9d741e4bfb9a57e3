"""Every release must open the files of every earlier format version."""

from pathlib import Path

import pytest

import tf2iree
from tf2iree.reflection import VERSION
from tf2iree.runtime.processor import architecture


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_stored_files_still_work(version):
    folder = Path(__file__).parent / "fixtures" / f"v{version}"
    model = tf2iree.load(folder / f"{architecture()}.vmfb")
    assert model.signatures["serving_default"](x=[1, 2, 3])["y"].tolist() == [2, 4, 6]
    with pytest.raises(KeyError, match="assignable"):
        model.variables["scale"]

    model.variables.restore(folder / "state.npz")
    assert model.variables["sum"].numpy().tolist() == [12, 24]
    result = model.add({"pair": ([1, 1], [0, 5])}, sign=-1)
    assert result["total"].tolist() == [10, 27]
    assert result["more"] == (2, None)
