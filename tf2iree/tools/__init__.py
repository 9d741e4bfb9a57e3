"""What the commands do beyond compiling and running: verify, bench, reduce and more."""
