"""The `tf2iree` command, and `python -m tf2iree`."""

import sys

from tf2iree.errors import MissingPackageError


def main() -> None:
    try:
        from tf2iree import cli

        cli.main()
    except ModuleNotFoundError as error:
        sys.exit(f"error: {MissingPackageError.of('the command', error)}")


if __name__ == "__main__":
    main()
