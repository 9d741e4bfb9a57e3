"""Recognises attention: a product, element-wise ops, a softmax, and a product with the values."""

from __future__ import annotations

import string
from dataclasses import dataclass, replace

from iree.compiler import ir

from tf2iree.arrays import Size
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, expect
from tf2iree.ir.analysis.fusion import epilogue
from tf2iree.ir.analysis.groups import Group
from tf2iree.ir.analysis.layouts import Strided, broadcast_source
from tf2iree.ir.analysis.pieces import Piece, are_equal, pieces_of
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.loops import dot
from tf2iree.passes.cpu.kernels.terms import Einsum, Term

_WIDEST_HEAD = 256


@dataclass(frozen=True)
class Span:
    """Some keys that lie together, and their values."""

    first: Size
    count: Size
    keys: Term
    values: Term


@dataclass(frozen=True)
class _Part:
    first: Size
    count: Size
    term: Term


@dataclass(frozen=True)
class Attention:
    product: Einsum
    steps: tuple[Group, ...]
    """From the product to the softmax. If there are two, a run-time broadcast lies between."""
    scores: Einsum
    """The product, with the sizes that it is broadcast to."""
    mix: Einsum
    """Its left operand has the letters of the scores."""

    @classmethod
    def of(cls, op: ir.Operation, rewriter: Rewriter) -> Attention:
        product = scores = Einsum.of(op, rewriter)
        letters, roles = product.terms[2], product.roles
        expect(letters and roles.columns == letters[-1], "its columns are not one axis")
        steps = [_element_wise(op.result, rewriter)]
        users = rewriter.users(steps[0].result)
        if [user.name for user in users] == ["tensor.extract"]:
            scores = _broadcast(product, steps[0], users[0].parent)
            steps.append(_element_wise(users[0].parent.result, rewriter))
        softmax = _sole_user(steps[-1].result, "nn.softmax", rewriter)
        mix = _mix(_sole_user(softmax.result, "nn.contract", rewriter), softmax, letters, rewriter)
        ours = set(roles.batch), roles.rows, roles.columns
        is_alike = ours == (set(mix.roles.batch), mix.roles.rows, mix.roles.depth)
        expect(
            is_alike and mix.operand(0)[0] == softmax.result, "its weights do not mix the values"
        )
        widths = product.depth, mix.columns
        expect(all(isinstance(n, int) and n <= _WIDEST_HEAD for n in widths), "its heads are wide")
        return cls(product, tuple(steps), scores, mix)

    def queries(self) -> Term:
        return self._repeated(self.product.left())

    def spans(self) -> list[Span]:
        """The keys and the values. Those that were joined are read where their pieces lie."""
        depth, letter, width = (
            self.product.roles.depth,
            self.mix.roles.depth,
            self.mix.roles.columns,
        )
        keys, values = (_pieces_along(each, letter) for each in (self.product, self.mix))
        pairs, rewriter = list(zip(keys, values, strict=False)), self.mix.rewriter
        is_alike = all(
            are_equal(a.first, b.first, rewriter) and are_equal(a.count, b.count, rewriter)
            for a, b in pairs
        )
        is_dense = all(a.term.is_dense(depth) and b.term.is_dense(width) for a, b in pairs)
        if len(keys) == len(values) > 1 and len(self.steps) == 1 and is_alike and is_dense:
            return [Span(a.first, a.count, a.term, b.term) for a, b in pairs]
        whole = self.product.in_place(1)
        whole = whole if whole.is_dense(depth) else self.product.arranged(1, depth)
        return [Span(0, self.scores.columns, self._repeated(whole), self.mix.right())]

    def _repeated(self, term: Term) -> Term:
        """An operand of the product, which stands still along an axis that is broadcast."""
        own, wanted = self.product.extents, self.scores.extents
        strides = {
            c: s if own[c] == wanted[c] else s * (own[c] > 1) for c, s in term.strides.items()
        }
        return replace(term, strides=strides)


def _element_wise(value: ir.Value, rewriter: Rewriter) -> Group:
    group = epilogue(rewriter, value, rewriter.shape(value)[-1])
    expect(rewriter.shape(group.result) == rewriter.shape(value), "its scores are reshaped")
    return group


def _broadcast(product: Einsum, ahead: Group, nest: ir.Operation) -> Einsum:
    """The product with the sizes of a broadcast of it, as against a mask of unknown sizes."""
    source = broadcast_source(nest)
    expect(source is not None and source == ahead.result, "its scores are gathered")
    expect(nest.block == product.op.block, "its scores are broadcast in another block")
    reads = [value for step in ahead.steps.values() for value in step.inputs]
    expect(all(value in ahead.widths for value in reads), "it reads a tensor ahead of a broadcast")
    sizes_ = dict(zip(product.terms[2], product.rewriter.shape(nest.result), strict=True))
    has_roles = all((product.extents[c] == 1) == (n == 1) for c, n in sizes_.items())
    expect(has_roles and len(product.roles.rows) < 2, "the broadcast gives an axis another role")
    return replace(product, extents=product.extents | sizes_)


def _sole_user(value: ir.Value, name: str, rewriter: Rewriter) -> ir.Operation:
    users = rewriter.users(value)
    expect([each.name for each in users] == [name], f"no {name} alone follows it")
    expect(users[0].block == value.owner.operation.block, f"the {name} is in another block")
    expect_float32(users[0])
    return users[0]


def _mix(op: ir.Operation, softmax: ir.Operation, letters: str, rewriter: Rewriter) -> Einsum:
    """The product after the softmax, in the letters of the scores."""
    terms = split_subscripts(ops.attribute(op, "subscripts"))
    position = list(op.operands).index(softmax.result)
    names = dict(zip(terms[position], letters, strict=True))
    unused = (c for c in string.ascii_letters if c not in letters)
    names |= {c: next(unused) for c in "".join(terms[:2]) if c not in names}
    return Einsum.of(op, rewriter, names)


def _pieces_along(product: Einsum, letter: str) -> list[_Part]:
    """The right operand's pieces along an axis; none if they lie another way."""
    (value, letters), rewriter = product.operand(1), product.rewriter
    axis, pieces = letters.index(letter), pieces_of(value, rewriter)
    others = [(n, product.extents[c]) for n, c in enumerate(letters) if n != axis]
    if not all(are_equal(each.shape[n], size, rewriter) for each in pieces for n, size in others):
        return []

    def term(piece: Piece) -> Term:
        view = Strided.of(piece.source, rewriter)
        strides = (0 if own is None else view.strides[own] for own in piece.source_axes)
        offset = view.offset + dot(piece.source_start, view.strides)
        return Term(
            rewriter.array(view.base),
            dict(zip(letters, strides, strict=True)),
            product.extents,
            offset,
        )

    return [_Part(each.start[axis], each.shape[axis], term(each)) for each in pieces]
