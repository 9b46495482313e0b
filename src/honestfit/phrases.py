"""Small pieces of the sentences that errors, findings and views share."""

import shlex
from collections.abc import Sequence

_TERMS = {1: "columns alone", 2: "pairs", 3: "triples"}


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" or "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[str], most: int = 6) -> str:
    """Return the items as a phrase, such as "a, b and c" or "a, b and 12 more"."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def as_flags(flag: str, values: Sequence[str]) -> str:
    """Return the flag repeated for each value, quoted for a shell."""
    words = []
    for value in map(shlex.quote, values):
        # After a space, a value that starts with a dash would be taken for another flag.
        words.append(f"{flag}={value}" if value.startswith("-") else f"{flag} {value}")
    return " ".join(words)


def terms(order: int) -> str:
    """Name what the rung of this order adds, such as "pairs"."""
    return _TERMS.get(order, f"products of {order}")
