import functools
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from tf2iree.cli import main
from tf2iree.framework import plugins, registry
from tf2iree.ir import definitions
from tf2iree.passes.lower import registry as rule_registry

# TensorFlow turns oneDNN on for some CPUs. Then an empty convolution has the wrong shape, and
# `QuantizedAvgPool` rounds another way.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
os.environ["TF2IREE_CACHE"] = "off"  # So that no test depends on another, or on an earlier run.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--target", default="cpu", help="what the table of op cases is compiled for")
    parser.addoption("--thorough", action="store_true", help="adds what CI has no time for")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--thorough"):
        items[:] = [each for each in items if not each.get_closest_marker("thorough")]


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfdbinary):
    """Runs the `tf2iree` command in this process."""

    def run(*arguments):
        capfdbinary.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main([str(each) for each in arguments])
        out, err = (text.decode(errors="replace") for text in capfdbinary.readouterr())
        return Outcome(int(exit_info.value.code or 0), out, err)

    return run


@pytest.fixture
def scratch_registry(monkeypatch):
    """Forgets the passes, rules, ops and plug-ins that the test registers."""
    monkeypatch.setattr(rule_registry, "_RULES", dict(rule_registry.rules()))
    monkeypatch.setattr(registry, "_ENTRIES", dict(registry.entries()))
    monkeypatch.setattr(definitions, "_DEFINITIONS", dict(definitions.all_definitions()))
    yield
    plugins._import_file.cache_clear()


@pytest.fixture(scope="session")
def dense_model(tmp_path_factory):
    """A SavedModel of a small Keras network, from `x: float32[?, 20]` to `float32[?, 3]`."""
    import keras

    dense = functools.partial(
        keras.layers.Dense, kernel_initializer=keras.initializers.GlorotUniform(seed=0)
    )
    layers = [dense(16, "relu", name="hidden"), dense(3, name="logits")]
    network = keras.Sequential([keras.Input((20,), name="x"), *layers], name="network")
    path = tmp_path_factory.mktemp("dense") / "dense modèle"
    network.export(str(path), verbose=False)
    return path
