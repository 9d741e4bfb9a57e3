"""Compares random graphs with TensorFlow, and prints the source of each that differs."""

import argparse
import os
import sys

parser = argparse.ArgumentParser(prog="python -m tests.random_graphs", description=__doc__)
parser.add_argument("seeds", nargs="+", help="seeds, or ranges of them such as 0:2000")
parser.add_argument("--fusions", action="store_true", help="aim at the patterns and kernels")
parser.add_argument("--plumbing", action="store_true", help="aim at loops and branches")
parser.add_argument("--state", action="store_true", help="aim at variables and updates")
parser.add_argument("--batch", type=int, default=25, help="graphs to a compilation")
parser.add_argument("--plain-every", type=int, default=4, help="batches to one in the plain form")
parser.add_argument("--no-reduce", action="store_true", help="do not shrink what goes wrong")
parser.add_argument("--target", default="cpu")
parser.add_argument("--cpu")
arguments = parser.parse_args()

# With oneDNN, TensorFlow's convolutions give the wrong shape for an empty result.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

from tf2iree.ir import statistics  # noqa: E402
from tf2iree.passes.cpu.kernels.isa import ISAS  # noqa: E402

from . import forms, fusions, generator, plumbing, state  # noqa: E402
from .comparing import faults  # noqa: E402


def forms_for(seed):
    """Each kind of register file in turn, and now and then the plain form, which costs as much."""
    if arguments.target != "cpu":
        return [forms.Form(arguments.target, {"target": arguments.target})]
    if not (arguments.fusions or arguments.state):
        return [forms.Form("cpu", {"cpu": arguments.cpu}, (1,))]
    number = seed // arguments.batch
    tuned = forms.tuned(list(ISAS)[number % len(ISAS)])
    return [tuned] if number % arguments.plain_every else [tuned, forms.plain()]


ends = [[int(end) for end in each.split(":")] for each in arguments.seeds]
seeds = [seed for each in ends for seed in (range(*each) if len(each) > 1 else each)]
aims = {"fusions": fusions, "plumbing": plumbing, "state": state}
generate = next((aims[name] for name in aims if getattr(arguments, name)), generator).generate
found = 0
with statistics.recording() as record, forms.garbage_in_new_memory():
    for start in range(0, len(seeds), arguments.batch):
        batch = seeds[start : start + arguments.batch]
        for report in faults(
            map(generate, batch), forms_for(batch[0]), reduces=not arguments.no_reduce
        ):
            found += 1
            print(report, flush=True)
        print(
            f"## Up to seed {batch[-1]}: {found} faults in {start + len(batch)} graphs", flush=True
        )
print(*(f"{count:7} {name}" for name, count in sorted(record.rewrites.items())), sep="\n")
sys.exit(found > 0)
