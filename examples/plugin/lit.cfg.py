"""Run the plug-in's test with `lit examples/plugin`, with `tf2iree` and `filecheck` on the path."""

import os

import lit.formats

config = globals()["config"]  # lit provides it.
config.name = "my-plugin"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
