"""The rules for ops that take or give strings."""
