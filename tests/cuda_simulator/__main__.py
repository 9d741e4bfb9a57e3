"""Runs a command on the simulator: `python -m tests.cuda_simulator tf2iree run model.vmfb`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from . import environment

with tempfile.TemporaryDirectory() as folder:
    sys.exit(subprocess.run(sys.argv[1:], env=environment(Path(folder))).returncode)
