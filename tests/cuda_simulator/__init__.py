"""A stand-in for CUDA's driver library, with two GPUs that run on the CPU.

IREE's own CUDA driver calls it. It holds callers to the rules in CUDA's documentation: a current
context on each thread, legal grids, and aligned accesses within an allocation of the kernel's GPU.
New memory holds garbage. It has not been compared with a GPU.
"""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def environment(folder: Path) -> dict[str, str]:
    """Builds the library in a folder, and gives the variables under which a process uses it."""
    command = ["g++", "-std=c++17", "-O1", "-shared", "-fPIC", "-pthread", str(HERE / "driver.cc")]
    subprocess.run([*command, "-o", str(folder / "libcuda.so"), "-ldl"], check=True)
    return os.environ | {
        "LD_LIBRARY_PATH": str(folder),
        "CUDA_VISIBLE_DEVICES": "-1",  # TensorFlow, the oracle, must not take it for a GPU.
        "SIMULATOR_FOLDER": str(folder),
        "SIMULATOR_PYTHON": sys.executable,
        "SIMULATOR_TRANSLATOR": str(HERE / "translator.py"),
    }
