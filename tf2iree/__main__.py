"""The `tf2iree` command, and `python -m tf2iree`."""

import atexit
import gc
import sys

from tf2iree.errors import MissingPackageError


def main() -> None:
    # Each full collection walks all of TensorFlow's objects, and those at exit take a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        from tf2iree import cli

        cli.main()
    except ModuleNotFoundError as error:
        sys.exit(f"error: {MissingPackageError.of('the command', error)}")


if __name__ == "__main__":
    main()
