"""Words for messages: suggestions for misspelt names, and plurals."""

import difflib
from collections.abc import Collection, Iterable

_MOST_LISTED = 20


def did_you_mean(name: str, real_names: Iterable[str], cutoff: float = 0.6) -> str:
    """The end of an error message that names the nearest real name; empty if none is near."""
    nearest = difflib.get_close_matches(name, list(real_names), n=1, cutoff=cutoff)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def not_among(noun: str, name: str, real_names: Collection[str]) -> str:
    """The message for a name that a model does not have. It lists those that it has."""
    listed = ", ".join(map(repr, sorted(real_names)[:_MOST_LISTED])) or "none"
    if len(real_names) > _MOST_LISTED:
        listed += f" and {len(real_names) - _MOST_LISTED} more"
    return f"there is no {noun} {name!r} (the model has {listed}){did_you_mean(name, real_names)}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def printable(text: str) -> str:
    """Escapes control characters, so that a name in a model cannot drive the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
