"""Constant regular expressions in RE2's syntax: parsed and compiled here, matched by a kernel."""
