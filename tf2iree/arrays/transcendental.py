"""Exponentials, logarithms and their kin."""

from __future__ import annotations

import math

import numpy as np

from tf2iree.arrays.formulas import Primitive

exp = Primitive(np.exp, {"f": "math.exp"})
log = Primitive(np.log, {"f": "math.log"})
sin = Primitive(np.sin, {"f": "math.sin"})
cos = Primitive(np.cos, {"f": "math.cos"})
tanh = Primitive(np.tanh, {"f": "math.tanh"})
erf = Primitive(np.vectorize(math.erf, [np.float64]), {"f": "math.erf"})
