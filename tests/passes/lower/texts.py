"""Strings for the cases, with what real text holds and what it should not."""

import numpy as np

PIECES = [
    *(each.encode() for each in [*"aabbcXZ019 ,,.\t\n_-éÉßΣσİǆ青🎬'\u0301", "  ", "<br />", "ab"]),
    *(b"\xff", b"\x80", b"\xe2\x82", b"\xed\xa0\x80", b"\xc0\xaf", b"\0"),
]
VALID = PIECES[:-6]


def text(*items):
    return np.array([each.encode() if isinstance(each, str) else each for each in items], object)


def scalar(item):
    return text(item).reshape(())


def random_text(r, *shape, longest=12, pieces=PIECES):
    def one(length):
        return b"".join(pieces[n] for n in r.integers(0, len(pieces), length))

    return text(*map(one, r.integers(0, longest + 1, *shape).flat)).reshape(shape)
