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
    if not p.chance(0.15):
        return motif.write(p, x)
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
