"""Random programs that are aimed at the optimiser.

A motif writes what one pattern or kernel looks for, or something that just misses it. A program is
a few motifs, each followed by element-wise ops for a kernel to take in.
"""

from ..graph import first_that_traces
from . import cells, images, matrices
from .epilogues import epilogue
from .program import Program, Value

MOTIFS = [*cells.MOTIFS, *images.MOTIFS, *matrices.MOTIFS]


def generate(seed):
    """Consecutive seeds start with each motif in turn."""
    return first_that_traces(lambda attempt: _write(Program(seed, attempt), seed))


def _write(p, seed):
    first = MOTIFS[seed % len(MOTIFS)]
    x = p.input(*first.shape(p))
    if p.chance(0.3):
        x = epilogue(p, x)
    y = epilogue(p, _in_control_flow(p, first, x))
    followers = [motif for motif in MOTIFS if motif.follows(y)]
    if followers and p.chance(0.35):
        y = epilogue(p, p.choice(followers).write(p, y))
    return p.graph(y)


def _in_control_flow(p, motif, x):
    """Sometimes in a branch, whose other side does next to nothing, or in a loop."""
    if not p.chance(0.2):
        return motif.write(p, x)
    if p.chance(0.25):
        return _chosen(p, motif.write(p, x))
    with p.function("inside") as results:
        results.append(y := motif.write(p, x))
    shapes = f"(tf.TensorShape([]), tf.TensorShape({[None] * (y.rank - 1) + [y.width]}))"
    nothing = f"tf.zeros({[p.choice([0, 1])] * (y.rank - 1) + [y.width]})"
    other = p.choice([nothing, x]) if (x.rank, x.width) == (y.rank, y.width) else nothing
    forms = [
        f"tf.cond({p.count} > 0, lambda: inside()[0], lambda: {other})",
        f"tf.while_loop(lambda i, _: i < {p.count}, lambda i, _: (i + 1, inside()[0]),"
        f" (0, {nothing}), {shapes})[1]",
    ]
    p.is_jumpy = p.has_empty_values = True  # No later size can be relied on.
    result = p.let(p.choice(forms), y)
    return Value(result.name, result.tensor, y.is_exact and x.is_exact)


def _chosen(p, y):
    """Branches that compute nothing, and choose among values whose sizes differ."""
    other = p.let(p.choice([f"tf.concat([{y}, -{y}], 0)", f"-{y}[:{p.count}]"]), y)
    a, b = p.random.sample([y, other], 2)
    forms = [
        f"tf.cond({p.count} > 1, lambda: {a}, lambda: {b})",
        f"tf.concat(tf.cond({p.count} > 1, lambda: [{a}, {b}], lambda: [{b}, {a}]), 0)",
        f"tf.switch_case({p.count}, [lambda: {a}, lambda: {b}, lambda: {a} * 1])",
    ]
    p.is_jumpy = p.has_empty_values = True
    return p.let(p.choice(forms), y) if y.rank > 1 else y
