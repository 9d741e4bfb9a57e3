"""How many cores this process can keep busy."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def core_count() -> int:
    """The logical cores that this process may use, or its CPU quota if that is less."""
    has_affinity = hasattr(os, "sched_getaffinity")
    allowed = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min([allowed, *_quotas()])


def _quotas() -> Iterator[int]:
    """Gives the CPU quotas that bind this process, in whole cores, rounded up.

    That of each group above it counts too.
    """
    try:
        memberships = os.fsdecode(_MEMBERSHIPS.read_bytes()).splitlines()
    except OSError:
        return
    for line in memberships:
        _, controllers, path = line.split(":", 2)
        if not controllers:  # Version 2.
            mount, names = _CGROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, names = _CGROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may see the host's path, while its own group is mounted as the root.
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents):
            with contextlib.suppress(OSError):
                text = " ".join((mount / group / name).read_text() for name in names)
                quota, period = text.split()
                if quota.isdecimal():  # No quota is `max` or `-1`.
                    yield math.ceil(int(quota) / int(period))
