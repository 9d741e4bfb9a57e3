import numpy as np

from ..table import Random, op

r = Random()
POSITIVE = np.concatenate([10 ** r.uniform(-2, 1.8, 60, dtype="f8"), [0, 1, 2, 8, np.nan]])
NUMBERS = np.concatenate([POSITIVE, -POSITIVE])
FRACTIONS = np.concatenate([r.uniform(0, 1, 30, dtype="f8"), [0, 1, 1e-30, 0.5, 0.99999, 1.5]])
FIRST, SECOND = 10 ** r.uniform(-1, 1.2, 2, len(FRACTIONS), dtype="f8")
OPERANDS = {
    **dict.fromkeys(("Erf", "Erfc", "Lgamma", "Digamma", "Dawsn"), (NUMBERS,)),
    **dict.fromkeys(("FresnelCos", "FresnelSin", "Expint", "Spence"), (NUMBERS / 4,)),
    **{f"Bessel{kind}": (NUMBERS,) for kind in ("I0", "I1", "I0e", "I1e", "J0", "J1")},
    **{f"Bessel{kind}": (POSITIVE,) for kind in ("K0", "K1", "K0e", "K1e", "Y0")},
    "BesselY1": (POSITIVE[POSITIVE != 0],),  # There TensorFlow's answer depends on the dtype.
    "Erfinv": (2 * FRACTIONS - 1,),
    "Ndtri": (FRACTIONS,),
    "Zeta": (FIRST + 0.5, SECOND),
    "Polygamma": (np.floor(FIRST), SECOND),
    "Igamma": (FIRST, SECOND),
    "Igammac": (FIRST, SECOND),
    "Betainc": (FIRST, SECOND, FRACTIONS),
}
IN_DOUBLES = ("Erf", "Erfc", "Lgamma", "Digamma", "Ndtri", "BesselI1e", "BesselY1", "Igamma")

CASES = [
    *(op(name, *(x.astype(np.float32) for x in xs)) for name, xs in OPERANDS.items()),
    *(op(name, *OPERANDS[name]).only("unknown") for name in IN_DOUBLES),
    op("Betainc", [0, 2, 0, 1e-9], [2.0, 0, 0, 1e-9], [0.5] * 4).only("known"),
    op("Erfc", np.float32([3, 6, 9]))
    .within(atol=0, because="GELU's tail depends on these digits")
    .only("known"),
]
