"""Imports point one way."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "tf2iree"

LAYERS = [
    {"errors", "spelling", "dtypes", "__version__"},
    {"files", "plugins", "sip"},
    {"reflection", "description", "manifest"},
    {"runtime"},
    {"calls", "comparison", "sampling"},
    {"mlir"},
    {"tf_ir"},
    {"frontend", "attributes"},
    {"arrays"},
    {"nn", "helpers"},
    {"patterns"},
    {"lowering", "kernels", "gpu"},
    {"passes"},
    {"pipelines", "sources"},
    {"compilation"},
    {"compat", "compiler_ir", "verification", "benchmarking"},
    {"cli"},
    {"__init__", "__main__"},
]
"""A part of the package imports from its own layer and from those above it in this list."""

HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}


@pytest.fixture(scope="module")
def imports():
    """Each import as its file's part of the package, the file, and the dotted name."""
    found = []
    for path in PACKAGE.rglob("*.py"):
        file = path.relative_to(PACKAGE)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                part = file.parts[0].removesuffix(".py")
                found += [(part, str(file), prefix + each.name) for each in node.names]
    return found


def test_no_import_goes_against_the_layers(imports):
    assert {part for part, _, _ in imports} - HEIGHT.keys() == set(), "add these to LAYERS"
    against = [
        (file, name)
        for part, file, name in imports
        if name.startswith("tf2iree.") and HEIGHT[name.split(".")[1]] > HEIGHT[part]
    ]
    assert against == []


def test_only_the_frontend_imports_tensorflow(imports):
    heavy = ("tensorflow", "keras", "tf_keras")
    assert {part for part, _, name in imports if name.split(".")[0] in heavy} == {"frontend"}


def test_the_runtime_and_all_beneath_it_do_without_the_compiler(imports):
    users = {part for part, _, name in imports if name.startswith("iree.compiler")}
    assert {part for part in users if HEIGHT[part] <= HEIGHT["runtime"]} == set()
