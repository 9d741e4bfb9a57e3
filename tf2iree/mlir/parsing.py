"""Reads MLIR text or bytecode into the form that our passes expect."""

from __future__ import annotations

import codecs
import hashlib
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from iree.compiler import ir

from tf2iree.errors import CompileError
from tf2iree.mlir import ops, printing
from tf2iree.mlir.diagnostics import native_diagnostics

_PROPERTIES = re.compile(r'"([\w.]+)"\([^()]*\)(?:\[[^\]]*\])? <\{(.*)')
_KEY = re.compile(r'(?:^|, )"?([^\s",=]+?)"?(?= = |, |\})')
_TF_OP_LINE = re.compile(r'"tf(?:_saved_model)?\.\w+"\(.*complex<.*')
_INLINE_COMPLEX = re.compile(r"dense<([^<>]*)> : (tensor<((?:\d+x)*)complex<f(32|64)>>)")
_ALIGNMENT = (16).to_bytes(4, "little").hex()


def parse(source: str | bytes | Path, context: ir.Context) -> ir.Module:
    """A module from text, bytecode or a file of either, with plain attributes on every `tf` op."""
    try:
        module = _parse_as_saved(source, context)
    except ir.MLIRError as error:
        raise CompileError("the input is not valid MLIR", native_diagnostics(error)) from None
    outline = printing.outline(module)
    if _TF_OP_LINE.search(outline):
        text = module.operation.get_asm(enable_debug_info=True)
        module = ir.Module.parse(_with_complex_blobs(text), context)
    _turn_properties_into_attributes(module, outline)
    return module


def _parse_as_saved(source: str | bytes | Path, context: ir.Context) -> ir.Module:
    """Parses a module from a file or from memory.

    MLIR refuses the byte-order mark that some editors write.
    """
    if isinstance(source, Path):
        with source.open("rb") as file:
            if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                return ir.Module.parseFile(str(source), context)
        source = source.read_bytes()
    data = source.encode() if isinstance(source, str) else source
    return ir.Module.parse(data.removeprefix(codecs.BOM_UTF8), context)


def _turn_properties_into_attributes(module: ir.Module, outline: str) -> None:
    """Makes the properties of unregistered ops plain attributes.

    Native passes do not see symbols in an unregistered op's properties, and delete them.

    The bindings find a property by name but cannot list them, so the names come from the text.
    """
    keys = defaultdict(set)
    for name, properties in _PROPERTIES.findall(outline):
        if not module.context.is_registered_operation(name):
            keys[name].update(_KEY.findall(properties))
    if not keys:
        return
    for op in ops.walk(module.operation, *keys):
        names = {*op.attributes, *(key for key in keys[op.name] if key in op.attributes)}
        plain = ir.Operation.create(
            op.name,
            op.results.types,
            list(op.operands),
            {name: op.attributes[name] for name in names},
            list(op.successors),
            regions=len(op.regions),
            loc=op.location,
            ip=ir.InsertionPoint(op),
        )
        ops.move_regions(op, plain)
        ops.replace(op, list(plain.results))


def _with_complex_blobs(text: str) -> str:
    """Rewrites the inline complex tensors of `tf` ops as blobs.

    The bindings cannot look the inline ones up.
    """
    blobs: dict[str, str] = {}

    def to_blob(match: re.Match[str]) -> str:
        literal, type_, sizes, bits = match.groups()
        count = np.prod([int(size) for size in sizes.split("x") if size], dtype=int)
        data = np.resize(_complex_parts(literal, int(bits) // 8), 2 * count).tobytes()
        name = f"complex_{hashlib.sha256(data).hexdigest()[:16]}"  # The text may have blobs too.
        blobs[name] = f'{name}: "0x{_ALIGNMENT}{data.hex()}"'
        return f"dense_resource<{name}> : {type_}"

    text = _TF_OP_LINE.sub(lambda line: _INLINE_COMPLEX.sub(to_blob, line[0]), text)
    return f"{text}\n{{-# dialect_resources: {{ builtin: {{ {', '.join(blobs.values())} }} }} #-}}"


def _complex_parts(literal: str, width: int) -> np.ndarray:
    """The real and imaginary parts in turn. MLIR prints long tensors, NaN and infinity in hex."""
    floats, bits = np.dtype(f"f{width}"), np.dtype(f"u{width}")
    if literal.startswith('"0x'):
        return np.frombuffer(bytes.fromhex(literal[3:-1]), floats)
    parts = [
        bits.type(int(number, 16)).view(floats) if "x" in number else float(number)
        for number in re.findall(r"[-+.\w]+", literal)
    ]
    return np.array(parts, floats)
