"""NumPy dtypes by name."""

from __future__ import annotations

from typing import Any

import numpy as np


def dtype_named(name: str) -> np.dtype[Any]:
    """Like `np.dtype`, but it knows `bfloat16` too."""
    if name == "bfloat16":
        import ml_dtypes  # Slower to import than all the rest of the package, and rarely needed.

        return np.dtype(ml_dtypes.bfloat16)
    return np.dtype(name)
