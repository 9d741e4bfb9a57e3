"""Turns the differences of a call's results and variables into one check."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Collection, Mapping

from tf2iree.runtime.calls import Call
from tf2iree.tools.comparison import Difference
from tf2iree.tools.verification.report import Check


def differing(differences: Mapping[str, Difference]) -> set[str]:
    return {label for label, each in differences.items() if not each.is_acceptable}


def judge(call: Call, differences: Mapping[str, Difference]) -> Check:
    error = max((each.error for each in differences.values()), default=None)
    for label, difference in differences.items():
        if not difference.is_acceptable:
            return Check(str(call), error, False, f"{label} differs: {difference.detail}")
    return Check(str(call), error, True)


def judge_beside_random(
    call: Call, differences: Mapping[str, Difference], random: Collection[str]
) -> Check:
    """What is random need only have the right type, and NaN and infinity in the right places."""
    excused = [key for key in differences if key in random and differences[key].error < math.inf]
    check = judge(call, {key: each for key, each in differences.items() if key not in excused})
    if not check.passed:
        return check
    what = f"{excused[0]} and {len(excused) - 1} more" if len(excused) > 1 else excused[0]
    remark = f"only the shape and dtype of {what} were compared: TensorFlow's values are random"
    return dataclasses.replace(check, remark=remark)
