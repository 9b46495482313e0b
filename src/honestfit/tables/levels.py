"""When two spellings are one level."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np

from honestfit.arrays import Ints

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero"), "true"),
    **dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "faux", "falso"), "false"),
}


def number_label(value: float) -> str:
    """The one label of a number, whatever its type: 1.0 is "1"."""
    return str(int(value)) if isinstance(value, int) or value.is_integer() else repr(value)


def _caseless(label: str) -> str:
    return " ".join(label.split()).casefold()


def _by_value(label: str) -> object:
    """Decimal, because floats would join long ids."""
    text = label.strip()
    return Decimal(text.replace(",", ".")) if _PLAIN_NUMBER.fullmatch(text) else None


def _by_truth(label: str) -> object:
    return _TRUTH.get(_caseless(label))


def match_levels(known: Sequence[str], seen: Sequence[str]) -> Ints:
    """The position in `known` of each label in `seen`, or -1.

    An exact match comes first. Otherwise a label matches the only known one that differs from it
    in spaces, in case, in how a number is spelled (01, 1.0, 1) or in how yes and no are spelled.
    """
    exact = {label: position for position, label in enumerate(known)}
    found = np.array([exact.get(label, -1) for label in seen], dtype=np.int64)
    if not len(found) or found.min() >= 0:
        return found
    keys: list[Callable[[str], object]] = [str.strip, _caseless, _by_value]
    if {_by_truth(label) for label in known if label} == {"true", "false"}:
        keys.append(_by_truth)
    for key in keys:
        positions: dict[object, int] = {}
        for position, label in enumerate(known):
            positions[key(label)] = -1 if key(label) in positions else position
        positions[None] = -1
        for index in np.flatnonzero(found < 0):
            found[index] = positions.get(key(seen[index]), -1)
    return found
