"""`python -m tf2iree` is the `tf2iree` command."""

from tf2iree.cli import main

main()
