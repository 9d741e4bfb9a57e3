"""Puts the parts of a graph in an order in which they can run."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from tf2iree.errors import InvalidValueError

Part = TypeVar("Part", bound=Hashable)


def ordered(
    roots: Iterable[Part], needs: Callable[[Part], Iterable[Part]], key: Callable[[Part], Any]
) -> list[Part]:
    """The roots and all that they need, each after its needs, and otherwise by `key`."""
    waiting: dict[Part, int] = {}
    needed_by: dict[Part, list[Part]] = defaultdict(list)
    unseen = list(roots)
    while unseen:
        if (part := unseen.pop()) not in waiting:
            needed = dict.fromkeys(needs(part))
            waiting[part] = len(needed)
            unseen += needed
            for each in needed:
                needed_by[each].append(part)

    parts = sorted(waiting, key=key)
    ranks = {part: rank for rank, part in enumerate(parts)}
    ready = [ranks[part] for part in parts if not waiting[part]]
    order = []
    while ready:
        order.append(parts[heapq.heappop(ready)])
        for user in needed_by[order[-1]]:
            waiting[user] -= 1
            if not waiting[user]:
                heapq.heappush(ready, ranks[user])
    if len(order) < len(parts):
        raise InvalidValueError("the graph is corrupt: its nodes form a cycle")
    return order
