"""Folding and hoisting, for every target."""
