"""The element-wise ops around a heavy one, which its kernel takes in or its weights absorb."""


def epilogue(p, x):
    for _ in range(p.choice([0, 1, 1, 2, 2, 3])):
        steps = [_scale, _scale, _rectify, _combine]
        if p.kind != "extreme":
            steps += [_shift, _batch_norm, _saturate, _gate]
        if x.is_exact:
            steps += [_decide] * 5
        x = p.choice(steps)(p, x)
    return x


def _scale(p, x):
    if p.kind == "extreme":
        factor = 10.0 ** p.choice([-9, -4]) if x.peak > 1 else 10.0 ** p.choice([4, 9])
        return p.let(p.choice([f"{x} * {factor}", f"{x} / {1 / factor}"]), rounds=True)
    if p.chance(0.3):
        return p.let(f"{x} / {p.choice([3.0, 7.0, -25.0])}", rounds=True)
    return p.let(f"{x} * {p.choice([p.weights(x.width), p.weights(1), '-2.0'])}", x)


def _shift(p, x):
    bias = p.weights(p.choice([x.width, x.width, 1]))
    return p.let(p.choice([f"{x} + {bias}", f"{x} - {bias}", f"{bias} - {x}"]), x)


def _batch_norm(p, x):
    mean, variance, offset, gain = (p.weights(x.width) for _ in range(4))
    text = f"tf.nn.batch_normalization({x}, {mean}, abs({variance}) + 1, {offset}, {gain}, 1e-3)"
    return p.let(text, rounds=True)


def _rectify(p, x):
    forms = ["tf.nn.relu({0})", "abs({0})", "tf.nn.leaky_relu({0}, 0.25)", "-{0}"]
    return p.let(p.choice([*forms, "tf.where({0} > 0, {0}, {0} * 0.5)"]).format(x), x)


def _saturate(p, x):
    name = p.choice(["relu6", "tanh", "sigmoid", "silu", "gelu", "elu", "softplus"])
    return p.let(f"tf.nn.{name}({p.tame(x)})", rounds=True)


def _combine(p, x):
    """With the value itself, an earlier one, or a view of either."""
    other = p.choice([x, p.alike(x), p.alike(x)])
    view = p.choice(["", "", "[..., :1]", "[..., -1:]", "[:1]", "[..., ::-1]", "[::-1]"])
    if p.kind == "extreme":  # A sum could cancel, and leave only its rounding errors.
        return p.let(f"tf.maximum({x}, {other}{view})", x, other)
    form = p.choice(["{} + {}", "{} - 0.5 * {}", "tf.maximum({}, {})"])
    return p.let(form.format(x, f"{other}{view}"), x, other)


def _gate(p, x):
    x = p.tame(x)
    forms = ["{0}[..., :1] * {0}", "{0} * {0}", "{0} * tf.reduce_max({0}, -1, True)"]
    return p.let(p.choice(forms).format(x), x)


def _decide(p, x):
    """One rounded op on an exact value, and then one that makes all of its last digit."""
    divisor, typical = p.choice([3.0, 7.0, 9.0, 25.0, 49.0]), x.tensor.numpy().reshape(-1)
    level = abs(float(p.choice(typical))) if typical.size else 1
    forms = [
        f"tf.floor({x} / {divisor})",
        f"tf.math.ceil({x} * {1 / divisor})",
        f"tf.round({x} / {2 * divisor})",
        f"tf.cast(tf.cast({x} / {divisor}, tf.int32), tf.float32)",
        f"tf.cast({x} / {level or 1} >= 1, tf.float32)",
        f"tf.cast(tf.equal({x}, {level}), tf.float32)",
        f"tf.cast({x} > 0, tf.float32)",
        f"tf.sign({x} - {level})",
        f"tf.math.divide_no_nan({x} + 1, {x}) * 0 + tf.math.divide_no_nan({x}, {x})",
        f"{x} % {divisor}",
    ]
    p.is_jumpy = True
    return p.let(p.choice(forms), x)
