"""The names, flags and passes that every later release must keep.

To add to them on purpose: python tests/test_public_surface.py > tests/public_surface.txt
"""

import importlib
import inspect
from pathlib import Path

import typer

from tf2iree.cli import app
from tf2iree.errors import Diagnostic
from tf2iree.framework import options, registry
from tf2iree.runtime.variables import Variable, Variables
from tf2iree.tools.verification.report import Check, Verification

MODULES = [
    "",
    ".arrays",
    ".arrays.sizes",
    ".attributes",
    ".compat",
    ".compiler_ir",
    ".helpers",
    ".dialects.nn",
    ".dialects.tf",
    ".ir",
]
RETURNED = [Check, Diagnostic, Variable, Variables, Verification]
"""Users get instances of these. Their members are public, and their names and modules are not."""


def describe(name, value):
    if inspect.isclass(value) and not value.__module__.startswith("iree."):
        yield name
        members = {*vars(value), *getattr(value, "__annotations__", ())}
        for member in sorted(each for each in members if not each.startswith("_")):
            yield from describe(f"{name}.{member}", vars(value).get(member))
    elif inspect.isfunction(value):
        parameters = inspect.signature(value).parameters.values()
        bare = [each.replace(annotation=each.empty, default=each.empty) for each in parameters]
        yield f"{name}{inspect.Signature(bare)}"
    else:
        yield name


def own_names(module):
    return [
        name
        for name, value in vars(module).items()
        if name[0] != "_" and (name.isupper() or inspect.getmodule(value) is module)
    ]


def surface():
    for suffix in MODULES:
        module = importlib.import_module(f"tf2iree{suffix}")
        for name in sorted(getattr(module, "__all__", None) or own_names(module)):
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))
    for class_ in RETURNED:
        yield from describe(f"returned {class_.__name__}", class_)
    for name, command in sorted(typer.main.get_command(app).commands.items()):
        yield f"command {name}"
        flags = (flag for each in command.params for flag in (*each.opts, *each.secondary_opts))
        yield from (f"command {name} {flag}" for flag in sorted(flags) if flag.startswith("-"))
    for name, entry in sorted(registry.entries().items()):
        if entry.__module__.startswith("tf2iree."):
            yield " ".join(["pass", name, *options.declared(entry)])


def test_the_public_surface_is_the_listed_one():
    listed = Path(__file__).with_name("public_surface.txt").read_text().splitlines()
    assert list(surface()) == listed, __doc__


if __name__ == "__main__":
    print(*surface(), sep="\n")
