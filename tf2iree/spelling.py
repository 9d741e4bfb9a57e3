"""Suggestions for misspelt names."""

import difflib
from collections.abc import Iterable


def did_you_mean(name: str, real_names: Iterable[str]) -> str:
    """The end of an error message that names the nearest real name; empty if none is near."""
    nearest = difflib.get_close_matches(name, list(real_names), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""
