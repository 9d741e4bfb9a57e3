"""Passes, pipelines and stages; their registry, and the manager that runs them."""
