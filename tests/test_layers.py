"""Imports point one way."""

import ast
import graphlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "tf2iree"

LAYERS = [
    "errors",
    "support",
    "artifact",
    "runtime",
    "mlir",
    "arrays",
    "helpers",
    "ir",
    "dialects",
    "attributes",
    "frontend",
    "tf_bridge",
    "framework",
    "passes",
    "backend",
    "pipelines",
    "calibration",
    "compilation",
    "compat",
    "compiler_ir",
    "tools",
    "cli",
    "__main__",
    "__init__",
]
"""A part of the package imports from itself and from those above it in this list."""

HEIGHT = {"__version__": 0} | {part: height for height, part in enumerate(LAYERS)}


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


def test_imports_form_no_circle(imports):
    def module_of(file):
        return ".".join(["tf2iree", *Path(file).with_suffix("").parts]).removesuffix(".__init__")

    modules = {module_of(path.relative_to(PACKAGE)) for path in PACKAGE.rglob("*.py")}
    needs = {module: set() for module in modules}
    for _, file, name in imports:
        imported = name if name in modules else name.rpartition(".")[0]
        # The package's own file loads each public name only when it is asked for.
        if imported in modules and file != "__init__.py" and imported != module_of(file):
            needs[module_of(file)].add(imported)
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) == len(modules)


def test_only_the_bridge_imports_tensorflow(imports):
    heavy = ("tensorflow", "keras", "tf_keras")
    users = {part for part, _, name in imports if name.split(".")[0] in heavy}
    assert users == {"tf_bridge"}


def test_the_runtime_and_all_beneath_it_do_without_the_compiler(imports):
    users = {part for part, _, name in imports if name.startswith("iree.compiler")}
    assert {part for part in users if HEIGHT[part] <= HEIGHT["runtime"]} == set()
