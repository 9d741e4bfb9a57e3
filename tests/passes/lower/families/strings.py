import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op
from ..texts import VALID, random_text, scalar, text

r = Random()
LINES, NONE = random_text(r, 300), text()
GRID, WORDS = random_text(r, 3, 4, 2, longest=3), random_text(r, 9, longest=2)
LONG = text(*(each + "éab青".encode() for each in random_text(r, 50, pieces=VALID)))
SPLITS = np.int64([0, 0, 1, 3, 9])
POINTS = np.int32([0, 65, 0x7FF, 0x800, 0xD800, 0xFDD0, 0xFFFF, 0x1F3AC, 0x10FFFD, 0x110000, -1])
GRAMS = {"separator": "_", "left_pad": "<", "right_pad": "/>", "preserve_short_sequences": True}


def moved(x, y, picks):
    both = tf.concat([x, y, ["more"]], 0)
    padded = tf.pad(tf.gather(both, picks), [[1, 1]], constant_values="pad")
    return both[::-2], padded, tf.tile(y[None], [2, 1]), tf.where(x == "", "none", x), tf.shape(x)


def carried(x, steps):
    def step(n, total, seen):
        total = tf.cond(n % 2 == 0, lambda: total + x[n], lambda: tf.constant("odd"))
        return n + 1, total, seen.write(n, total)

    initial = [0, tf.constant(""), tf.TensorArray(tf.string, steps, element_shape=[])]
    _, total, seen = tf.while_loop(lambda n, *_: n < steps, step, initial)
    return total, seen.stack(), tf.map_fn(tf.strings.upper, x)


def split_and_pad(x):
    words = tf.strings.split(x)
    return words.to_tensor("<pad>"), tf.sparse.to_dense(words.to_sparse())


def mapped_rows(x):
    spec = tf.RaggedTensorSpec([None], tf.string, 0)
    rows = tf.map_fn(
        lambda row: tf.concat([row[1:], ["."]], 0), tf.strings.split(x), fn_output_signature=spec
    )
    return rows.values, rows.row_splits


CASES = [
    graph("ragged", mapped_rows, LINES[:20]).only("unknown"),
    graph("moved", moved, WORDS, text("a", ""), [10, 0, 11]).also(NONE, NONE, [0]),
    graph("carried", carried, WORDS, 5).also(WORDS, 0).only("unknown"),
    graph("ragged", split_and_pad, LINES).also(NONE).also(text("")).only("unknown"),
    op("Equal", WORDS[:, None], WORDS).only("unknown", "constant"),
    op("UnicodeScript", np.int32([*POINTS, *r.integers(0, 0x3000, 200)])).only("known", "unknown"),
    op("StringJoin", (WORDS, scalar("青"), WORDS[::-1]), separator=", "),
    *(
        case.only("unknown")
        for case in [
            op("NotEqual", WORDS, scalar("")),
            op("Add", GRID, WORDS[:2]),
            op("StringLength", LINES),
            op("StringLength", LINES, unit="UTF8_CHAR").also(NONE),
            op("StringStrip", LINES),
            op("StringLower", LINES).also(NONE),
            op("StringLower", random_text(r, 2000), encoding="utf-8"),
            op("StringUpper", LINES, encoding="utf-8"),
            op("Substr", LONG, r.integers(-7, 8, 50), r.integers(-2, 9, 50)).fails_on(
                text("ab"), [3], [1]
            ),
            op(
                "Substr", LONG, r.integers(-4, 5, 50), r.integers(0, 9, 50), unit="UTF8_CHAR"
            ).fails_on(text("é"), [-2], [1]),
            op("StringSplit", LINES, scalar(" ,")).also(LINES, scalar("")).also(NONE, scalar(" ")),
            op("StringSplit", LINES, scalar(","), skip_empty=False),
            op("StringSplitV2", LINES, scalar("ab")).also(LINES, scalar("")),
            op("StringSplitV2", LINES, scalar(","), maxsplit=1).also(LINES, scalar("")),
            op("ReduceJoin", GRID, fixed([0, 2]), separator="-", keep_dims=True).also(GRID[:0]),
            op("UnsortedSegmentJoin", GRID, [2, 0, 2], 4, separator="+").fails_on(
                GRID, [0, 4, 1], 4
            ),
            op("StringNGrams", WORDS, SPLITS, ngram_widths=[1, 3], pad_width=-1, **GRAMS).also(
                NONE, SPLITS[:2]
            ),
            op("StringNGrams", WORDS, SPLITS, ngram_widths=[5], pad_width=1, **GRAMS).fails_on(
                WORDS, SPLITS[:-1]
            ),
            op("ListDiff", WORDS, WORDS[2:5]),
            op("UniqueWithCounts", random_text(r, 99, longest=1)).also(NONE),
            op("UnicodeDecodeWithOffsets", LINES, input_encoding="UTF-8").also(NONE),
            op(
                "UnicodeDecode",
                LINES,
                input_encoding="UTF-8",
                errors="ignore",
                replace_control_characters=True,
            ),
            op("UnicodeDecode", LONG, input_encoding="UTF-8", errors="strict").fails_on(
                text(b"\xff")
            ),
            op("UnicodeEncode", POINTS, np.int64([0, 0, 4, 11]), output_encoding="UTF-8").fails_on(
                POINTS, np.int64([0, 12])
            ),
            op(
                "UnicodeEncode",
                POINTS,
                np.int64([0, 11]),
                output_encoding="UTF-32-BE",
                errors="ignore",
            ),
            op(
                "UnicodeTranscode",
                LINES,
                input_encoding="UTF-8",
                output_encoding="UTF-16-BE",
                replacement_char=63,
            ),
        ]
    ),
]
