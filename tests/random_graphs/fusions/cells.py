"""Recurrent loops, with any number of states and records."""

from .program import Value, motif

MOTIFS = []
WIDTHS = (1, 3, 8, 9, 16, 20)


def sequence(p):
    return p.size(1, 2, 5, 5), p.size(1, 3, 4, 9), p.choice(WIDTHS)


class Cell:
    """The body of a loop over the sequence `x`: lines of source, and the width of each name."""

    def __init__(self, p, x, items):
        self.p, self.x, self.lines = p, x, []
        self.widths = dict.fromkeys(items, x.width)
        self.misses = p.chance(0.2)
        """It may hold an op that the kernel cannot take."""
        self.is_exact = x.is_exact and p.chance(0.5)
        self.initial = {}

    def add_state(self):
        p, x = self.p, self.x
        name, width = f"h{len(self.initial)}", p.choice([x.width, x.width, *WIDTHS])
        zeros = f"tf.zeros([tf.shape({x})[1], {width}])"
        starts = [zeros, zeros, f"{zeros} + 1", f"{zeros} + {p.weights(width)}"]
        starts += [self.initial[each] for each in self.initial if self.widths[each] == width] * 3
        if width <= x.width:
            starts += [f"{x}[0, :, :{width}]", f"tf.reduce_max({x}, 0)[:, :{width}]"]
        self.initial[name], self.widths[name] = p.choice(starts), width

    def let(self, text, width):
        name = f"c{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        self.widths[name] = width
        return name

    def pick(self, *widths):
        """A name, most likely a recent one."""
        fitting = [name for name, width in self.widths.items() if not widths or width in widths]
        return self.p.choice([*fitting, *fitting[-2:]]) if fitting else None

    def product(self, a, width):
        if self.p.chance(0.2):
            weights = self.p.weights(width, self.widths[a], fan_in=self.widths[a])
            text = f"tf.matmul({a}, {weights}, transpose_b=True)"
        else:
            text = f"{a} @ {self.p.weights(self.widths[a], width)}"
        return self.let(f"{text} / 8" if self.p.kind == "integers" else text, width)

    def add_op(self):
        p, a = self.p, self.pick()
        width = self.widths[a]
        b, start = self.pick(width, 1), p.random.randrange(width)
        count = p.choice([1, p.random.randint(1, width - start)])
        forms = [
            (f"{a} + {b}", width),
            (f"{b} - {a} * 0.5", width),
            (f"tf.maximum({b}, {a})", width),
            (f"{a}[:, {start}:{start + count}]", count),
            (f"{a}[:, {start}:{start + 1}] + {a}", width),
            (f"{a} + {p.weights(width)}", width),
            (f"{a} - {self.x}[0, :, :1]", width),
            (f"{a}[:, :1] + {p.weights(other := p.choice(WIDTHS))}", other),
        ]
        if not self.is_exact:
            forms += [(f"tf.tanh({a}) * {b}", width), (f"tf.sigmoid({b}) * {a}", width)]
        if self.misses:
            forms += [
                (f"tf.concat([{a}, {b}], 1)", width + self.widths[b]),
                (f"{a} - tf.reduce_max({a}, {p.choice([0, 1])}, True)", width),
                (f"{a}[::-1]", width),
                (f"{a}[:, ::-1]", width),
                (f"{a} + {b}[:1]", width),
                (f"{a} + tf.cast(t, tf.float32)", width),
                (f"tf.cond(t > 1, lambda: {a} * 0.5, lambda: {a})", width),
                (f"loop(t, lambda y: y * 0.5 + {b}, {a}, reshapes=False)", width),
            ]
        if not self.is_exact and p.chance(0.3):
            self.product(a, p.choice(WIDTHS))
        else:
            self.let(*p.choice(forms))

    def next_state(self, name):
        """It may be any value of its width, such as another state or the item itself."""
        width = self.widths[name]
        new = self.pick(width)
        if not self.is_exact and self.p.chance(0.6):
            new = self.let(f"tf.tanh({self.product(self.pick(), width)} + {new})", width)
        return new

    def write_body(self):
        for _ in range(self.p.choice([1, 1, 2, 2, 3])):
            self.add_state()
        for _ in range(self.p.random.randint(1, 4)):
            self.add_op()
        return [self.next_state(name) for name in self.initial]


def _tame(p, x):
    if p.kind == "extreme":
        raise ValueError("a cell saturates")
    return p.tame(x)


def _function(name, parameters, lines, results):
    body = "".join(f"\n    {line}" for line in [*lines, f"return {results}"])
    return f"def {name}({parameters}):{body}"


@motif(MOTIFS, sequence, range(3, 4), weight=2)
def scan(p, x):
    cell = Cell(p, x := _tame(p, x), ["a"])
    new, states = cell.write_body(), ", ".join(cell.initial)
    lines = [f"({states},), t = states, tf.constant(2)", *cell.lines]
    p.run(_function("step", "states, a", lines, f"({', '.join(new)},)"))
    start = ", ".join(cell.initial.values())
    p.run(f"scanned = tf.scan(step, {x}, ({start},), reverse={p.chance(0.3)})")
    return _choose_results(p, [f"scanned[{n}]" for n in range(len(new))], cell)


@motif(MOTIFS, sequence, range(3, 4), weight=5)
def loop_with_records(p, x):
    cell = Cell(p, x := _tame(p, x), ["a", "b"][: p.choice([1, 1, 2])])
    p.run(f"length, items = tf.shape({x})[0], listed({x})")
    positions = ["t", "t", "t", "length - 1 - t", "0"]
    for item in list(cell.widths):
        read = p.choice([f"{x}[{{}}]", "items.read({})"]).format(p.choice(positions))
        cell.lines.append(f"{item} = {read}")
    new, start = cell.write_body(), list(cell.initial.values())
    recorded = [cell.pick() for _ in range(p.choice([0, 1, 1, 2, 2, 3]))]
    for n, name in enumerate(recorded):
        start.append(_record(p, x, cell.widths[name]))
        if cell.misses and p.chance(0.3):
            name = f"{name} + r{n}.read(tf.maximum(t - 1, 0))"
        new.append(f"r{n}.write({p.choice(positions)}, {name})")
    names = ["t", *cell.initial, *(f"r{n}" for n in range(len(recorded)))]
    p.run(_function("step", ", ".join(names), cell.lines, ", ".join(["t + 1", *new])))
    steps = p.choice(["length", "length", "length", "length - 1", f"tf.minimum({p.count}, length)"])
    stored = p.variable([x.shape[1], cell.widths["h0"]]) if p.is_static and p.chance(0.3) else None
    start[0] = f"{stored}.read_value()" if stored else start[0]
    p.run(f"ends = tf.while_loop(lambda t, *_: t < {steps}, step, (0, {', '.join(start)}))")
    if stored:
        p.run(f"{stored}.assign(tf.clip_by_value(ends[1], -4, 4))")
    results = [f"ends[{n}]{'.stack()' if name[0] == 'r' else ''}" for n, name in enumerate(names)]
    return _choose_results(p, results[1:], cell)


def _record(p, x, width):
    """Where a record starts from. Two may well start alike."""
    zeros = f"tf.zeros([length, tf.shape({x})[1], {width}])"
    starts = [f"listed({zeros})", f"listed({zeros} + 2)"]
    if p.is_static:
        starts += [f"blank_list(length, [{x.shape[1]}, {width}])"] * 3
    if width == x.width:
        starts += [f"listed({x})", f"listed({x})", f"listed({x} * 2)"]
    return p.choice(starts)


def _choose_results(p, texts, cell):
    operand = Value("", None, cell.is_exact)
    values = [p.let(text, operand) for text in texts if p.chance(0.8)] or [
        p.let(texts[-1], operand)
    ]
    p.results += values[:-1]
    return values[-1]
