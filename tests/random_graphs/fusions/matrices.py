"""Matrix products, and computations on rows."""

from .epilogues import epilogue
from .program import Unknown, motif

MOTIFS = []
MATRICES = range(2, 5)
WIDTHS = (1, 3, 8, 16, 17, 37, 70)


def rows(p):
    leading = [p.size(1, 2, 3)] * p.choice([0, 0, 1])
    return *leading, p.size(1, 2, 7, 15, 30), p.choice(WIDTHS)


@motif(MOTIFS, rows, MATRICES, weight=3)
def dense(p, x):
    width = p.choice(WIDTHS)
    forms = [
        lambda: f"{x} @ {p.weights(x.width, width)}",
        lambda: f"tf.matmul({x}, {p.weights(width, x.width, fan_in=x.width)}, transpose_b=True)",
        lambda: f"{x}[..., 1:] @ {p.weights(x.width - 1, width)}",
        lambda: f"{x}[1:] @ {p.weights(x.width, width)}",
        lambda: (
            f"tf.einsum('...d,dhk->...hk', {x}, {p.weights(x.width, 2, width, fan_in=x.width)})"
        ),
    ]
    return p.let(p.choice([forms[0], *forms])(), x)


@motif(MOTIFS, lambda p: (p.size(1, 5, 300), p.choice([260, 700])), range(0))
def wide_dense(p, x):
    """Its weights do not stay in the cache."""
    return p.let(f"{x} @ {p.weights(x.width, p.choice([40, 150]))}", x)


@motif(MOTIFS, rows, MATRICES)
def parallel_products(p, x):
    """Two layers on one input, which may share their weights."""
    width = p.choice(WIDTHS)
    a, b = (epilogue(p, p.let(f"{x} @ {p.weights(x.width, width)}", x)) for _ in range(2))
    return p.let(p.choice([f"tf.maximum({a}, {b})", f"tf.concat([{a}, {b}], -1)"]), a, b)


@motif(
    MOTIFS,
    lambda p: (p.size(1, 2), p.size(1, 5, 17), p.choice([2, 3]), p.choice([1, 8, 9])),
    range(4, 5),
    weight=2,
)
def attention(p, x):
    if p.kind == "extreme":
        raise ValueError("a softmax of huge numbers magnifies their last digits")
    x = p.tame(x)
    heads = p.let(f"tf.transpose({x}, [0, 2, 1, 3])", x)
    keys = p.choice([heads, p.let(f"{heads}[:, :, ::-1]", x), p.let(f"{heads}[:1] * 2", x)])
    scores = p.let(f"tf.matmul({heads}, {keys}, transpose_b=True) / 16", x)
    weights = softmax(p, scores) if p.chance(0.7) else scores
    mixed = p.let(f"{weights} @ {keys}", weights)
    order = p.choice([[0, 2, 1, 3], [0, 2, 1, 3], [1, 0, 2, 3], [2, 0, 1, 3]])
    return transposed(p, mixed, order)


@motif(MOTIFS, lambda p: (p.size(1, 2), 2, p.size(1, 6, 20), p.choice([4, 8, 9])), range(0))
def decoder(p, x):
    """Each step joins a key to the cache, attends to both, and writes the key into the cache."""
    if p.kind == "extreme":
        raise ValueError("a softmax of huge numbers magnifies their last digits")
    x, kept = p.tame(x), p.choice([":-1", ":-1", "1:"])
    p.run(f"""def step(cache):
        new = cache[:, :, :1] * 0.5 + tf.reduce_max({x}, 2, True)
        keys = tf.concat([cache, new], 2)
        mixed = tf.nn.softmax(tf.matmul(new, keys, transpose_b=True) / 16) @ keys
        return tf.concat([mixed + keys[:, :, -1:], keys[:, :, {kept}][:, :, 1:]], 2)""")
    p.is_jumpy = p.has_empty_values = True
    return p.let(f"loop({p.count}, step, {x}, reshapes=False)", rounds=True)


@motif(MOTIFS, lambda p: (p.size(1, 5, 30), p.choice([64, 70, 256])), range(0))
def quantized_dense(p, x):
    """As training with fake quantization leaves it, or Keras's `int8` or `int4`."""
    if x.name != "x0":
        raise ValueError("a last digit could decide the level")
    width, p.is_jumpy = p.choice([17, 40]), True
    group, most = p.choice([(x.width, 127), (x.width, 127), (x.width // 2, 7)])
    codes = f"integers({p.random.randrange(999)}, [{x.width}, {width}], -{most}, {most})"
    scales = f"np.repeat(trained(1, [{x.width // group}, {width}], 0.002), {group}, 0)"
    levels = f"tf.cast(tf.clip_by_value(tf.round({x} * 32), -127, 127), tf.int8)"
    product = f"tf.cast({levels}, tf.int32) @ tf.cast({codes}, tf.int32)"
    forms = [
        f"tf.quantization.fake_quant_with_min_max_args({x}, -1.9, 3.3) @ ({codes} * {scales})",
        f"tf.cast({product}, tf.float32) / 8192",
        f"{x} @ ({codes} * {scales})",
    ]
    return p.let(forms[p.seed // len(MOTIFS) % 2] if p.chance(0.8) else forms[2], rounds=True)


def transposed(p, x, order):
    """Often reshaped as well, which keeps the next element-wise op from taking the transpose in."""
    y = p.let(f"tf.transpose({x}, {order})", x)
    return p.let(f"tf.reshape({y}, [-1, {y.width}])", y) if y.width and p.chance(0.6) else y


@motif(MOTIFS, lambda p: (p.size(2, 3), p.size(5, 9), p.choice([8, 20])), range(3, 4))
def transposed_product(p, x):
    product = p.let(f"{x} @ {p.weights(x.width, p.choice([1, 7, 24]))}", x)
    return transposed(p, product, p.choice([[1, 0, 2], [1, 0, 2], [0, 2, 1]]))


@motif(MOTIFS, rows, MATRICES)
def gram_matrix(p, x):
    x = p.tame(x)
    forms = ["tf.matmul({0}, {0}, transpose_a=True)", "tf.einsum('...ij,...ik->jk', {0}, {0})"]
    return p.let(p.choice(forms).format(x), x)


@motif(MOTIFS, rows, MATRICES, weight=2)
def softmax(p, x):
    """Of exact values, at any magnitude."""
    x = x if x.is_exact else p.tame(x)
    if p.kind == "extreme":
        x = p.let(f"{x} / tf.reduce_max(abs({x}) + 1e-30)", x)
    if p.chance(0.3):
        is_hidden = f"tf.range(tf.shape({x})[-1]) % 3 == 1"
        x = p.let(f"tf.where({is_hidden}, {p.choice(['-1e9', '-np.inf'])}, {x})", x)
    return p.let(f"tf.nn.softmax({x}, {p.choice([-1, -1, -1, 0])})", rounds=True)


@motif(MOTIFS, rows, MATRICES, weight=2)
def row_statistics(p, x):
    if p.kind == "extreme":
        return p.let(f"{x} / (tf.reduce_max(abs({x}), -1, True) + 1e-30)", rounds=True)
    x = p.tame(x)
    forms = [
        "normalized({0})",
        "{0} * tf.math.rsqrt(tf.reduce_mean({0} * {0}, -1, True) + 0.5)",
        "tf.nn.log_softmax({0})",
        "{0} - tf.reduce_max({0}, -1, True) + tf.reduce_min({0}, -1, True)",
        "tf.reduce_sum({0} * tf.reduce_max({0}, -1, True), -1, True)",
        "{0} - tf.reduce_mean({0}, 0, True)",
    ]
    return p.let(p.choice(forms).format(x), rounds=True)


@motif(MOTIFS, lambda p: (p.size(1, 3, 9), p.size(1, 8, 20), p.choice(WIDTHS)), range(3, 5))
def reduction(p, x):
    axes = p.random.sample(range(x.rank), p.choice([1, 2]))
    kind = p.choice(["max", "min"] if p.kind == "extreme" else ["sum", "sum", "max", "min"])
    return p.let(f"tf.reduce_{kind}({x}, {axes}, True)", x)


@motif(MOTIFS, rows, range(0))
def broadcast_at_run_time(p, x):
    """Two sizes are not known to be equal, and either may be 1 in a later call."""
    if p.is_static:
        raise ValueError("it needs unknown sizes")
    other = p.input(*(Unknown(p.choice([size, size, 1])) for size in x.shape[:-1]), x.width)
    return p.let(f"tf.maximum({x}, {other})", x, other)


def indices(p, like):
    """Into 11 rows. They depend on an argument, or the lookup would fold into a constant."""
    return f"tf.reshape((tf.range(tf.size({like})) * 7 + {p.count}) % 11, tf.shape({like}))"


@motif(MOTIFS, rows, range(2, 4))
def embedding(p, x):
    """The table may serve a product too, as in a language model."""
    width = p.choice(WIDTHS)
    table = p.weights(11, width, fan_in=width)
    y = p.let(f"tf.gather({table}, {indices(p, f'{x}[..., 0]')})", x)
    y = p.let(f"tf.maximum({y}, {x}[..., :1])", x, y)
    return p.let(f"tf.matmul({y}, {table}, transpose_b=True)", y) if p.chance(0.6) else y


@motif(MOTIFS, rows, range(2, 4), weight=2)
def bag_of_embeddings(p, x):
    """Several tables may be read, and then the checks of their indices wait for one another."""
    width, ids, bags = p.choice(WIDTHS), indices(p, x), []
    for _ in range(p.choice([1, 1, 2])):
        y = p.let(f"tf.gather({p.weights(11, width, fan_in=width)}, {ids})", x)
        if p.chance(0.15):
            y = p.let(f"{y} * {x}[..., None]", x, y)
        reducer, axis = p.choice(["sum", "sum", "mean", "max"]), p.choice([-2] * 6 + [-1, 0])
        text = f"tf.reduce_{reducer}({y}, {axis}, {p.chance(0.2)})"
        bags.append(p.let(text, y, rounds=reducer == "mean"))
    p.results += bags[1:]
    return bags[0]


@motif(MOTIFS, rows, MATRICES)
def loop_with_an_invariant(p, x):
    """A product that each step repeats. The loop may not run at all."""
    invariant = f"{x} @ {p.weights(x.width, x.width)}"
    text = f"loop({p.count}, lambda y: tf.maximum(y * 2, {invariant}), {x}, reshapes=False)"
    return p.let(text, x)
