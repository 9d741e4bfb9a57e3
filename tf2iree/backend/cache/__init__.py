"""Keeps compiled code, so that the same network with new weights is not compiled again."""
