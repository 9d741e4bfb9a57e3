"""What `tf2iree.verify` found."""

from __future__ import annotations

from dataclasses import dataclass

from tf2iree.support.spelling import counted


@dataclass(frozen=True)
class Check:
    """One call, made on both models."""

    call: str
    error: float | None
    """The largest error of a result or variable, as a fraction of TensorFlow's largest value in
    it. It is `None` where no values were compared."""
    passed: bool
    remark: str = ""
    layer: str | None = None
    """The first layer that differs, where one was found."""
    faulty_pass: str | None = None
    """Otherwise, the first pass that changes the answers, if one does."""
    top_class_agreement: float | None = None
    """In low precision, the least share of a result's rows whose largest value stays in place."""
    costliest_layers: tuple[tuple[str, float], ...] = ()
    """In low precision, for the first call: where the relative error grows most, and by what."""

    def __str__(self) -> str:
        error = "" if self.error is None else f"  largest error {self.error:.1e}"
        lines = [
            f"{'ok  ' if self.passed else 'FAIL'} {self.call}{error}",
            *self.remark.split("\n"),
        ]
        if self.layer:
            lines.append(f"the first layer that differs is {self.layer}")
        if self.faulty_pass:
            lines.append(f"the first pass that changes the answers is {self.faulty_pass}")
        if self.costliest_layers:
            lines.append("the layers that cost most:")
            lines += (f"  {growth:.1e}  {layer}" for layer, growth in self.costliest_layers)
        return "\n       ".join(filter(None, lines))


@dataclass(frozen=True)
class Verification:
    """The checks of one verification. It is true if every check passed, and prints as a report."""

    checks: tuple[Check, ...]

    def __bool__(self) -> bool:
        return all(each.passed for each in self.checks)

    def __str__(self) -> str:
        failures = sum(not each.passed for each in self.checks)
        count = counted(len(self.checks), "check")
        verdict = f"failed {failures} of" if failures else "agrees with TensorFlow in"
        return "\n".join([*map(str, self.checks), f"The compiled model {verdict} {count}."])
