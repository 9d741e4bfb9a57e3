"""Compares random graphs with TensorFlow, and prints the source of each that differs."""

import argparse
import os
import sys

parser = argparse.ArgumentParser(prog="python -m tests.random_graphs", description=__doc__)
parser.add_argument("seeds", nargs="+", help="seeds, or ranges of them such as 0:2000")
parser.add_argument("--batch", type=int, default=25, help="graphs to a compilation")
parser.add_argument("--target", default="cpu")
parser.add_argument("--cpu")
arguments = parser.parse_args()

# With oneDNN, TensorFlow's convolutions give the wrong shape for an empty result.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
from .comparing import faults  # noqa: E402
from .generator import generate  # noqa: E402

ends = [[int(end) for end in each.split(":")] for each in arguments.seeds]
seeds = [seed for each in ends for seed in (range(*each) if len(each) > 1 else each)]
found = 0
for start in range(0, len(seeds), arguments.batch):
    batch = seeds[start : start + arguments.batch]
    for report in faults(map(generate, batch), target=arguments.target, cpu=arguments.cpu):
        found += 1
        print(report, flush=True)
    print(f"## Up to seed {batch[-1]}: {found} of {start + len(batch)} graphs differ", flush=True)
sys.exit(found > 0)
