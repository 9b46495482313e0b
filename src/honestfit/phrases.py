"""Small pieces of the sentences that errors, findings and views share."""

import shlex
from collections.abc import Sequence

_TERMS = {1: "columns alone", 2: "pairs", 3: "triples"}


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[str], most: int = 6) -> str:
    """Return the items as a phrase, such as "a, b and c" or "a, b and 12 more"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else items
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def as_flags(flag: str, values: Sequence[str]) -> str:
    """Return the flag repeated for each value, quoted for a shell."""
    quoted = map(shlex.quote, values)
    return " ".join(f"{flag}{'=' if value.startswith('-') else ' '}{value}" for value in quoted)


def terms(order: int) -> str:
    """Name what the rung of this order adds, such as "pairs"."""
    return _TERMS.get(order, f"products of {order}")
