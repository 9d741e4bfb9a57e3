"""The predicates of `arith.cmpi` and `arith.cmpf`."""

# `iree.compiler.dialects.arith` has them too, with op classes that are slow to import.
from iree.compiler.dialects._arith_enum_gen import CmpFPredicate, CmpIPredicate

__all__ = ["CmpFPredicate", "CmpIPredicate"]
