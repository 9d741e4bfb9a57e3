"""Configures `lit lit_tests`. Tests use `tf2iree`, `filecheck` and `not` from this Python."""

import os
import sysconfig
from pathlib import Path

import lit.formats

config = globals()["config"]  # lit provides it.
config.name = "tf2iree"
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(Path(__file__).parent)
config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
config.environment["PYTHONPATH"] = str(Path(__file__).parents[1])
config.environment["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads spin as NumPy loads.
config.substitutions.append((r"\bFileCheck\b", "filecheck"))
