"""Finding the known level that a label stands for, however it is spelled."""

import re
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np

from honestfit.arrays import Ints
from honestfit.tables.names import normalised
from honestfit.tables.values.words import MARKERS

# Reduces a label to a value that other spellings of it share, or to None.
Key = Callable[[str], object]

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_PANDAS_GAPS = frozenset(
    ["NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "None"]
)

BOOLEANS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "falsch", "faux", "falso"), 0.0),
}
YES_OR_NO = {
    **BOOLEANS,
    **dict.fromkeys(("t", "yes", "y", "1"), 1.0),
    **dict.fromkeys(("f", "no", "n", "0"), 0.0),
}


def number_label(value: float) -> str:
    """Return the one label of a number, whatever its type: 1.0 is "1"."""
    return str(int(value)) if isinstance(value, int) or value.is_integer() else repr(value)


def caseless(label: str) -> str:
    """Return a label without its case, its padding and a full stop after a word."""
    text = normalised(label)
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def _by_value(label: str) -> object:
    """Return the number that a label spells, or None. Floats would confuse long ids."""
    text = label.strip()
    return Decimal(text.replace(",", ".")) if _PLAIN_NUMBER.fullmatch(text) else None


def _by_truth(label: str) -> object:
    return YES_OR_NO.get(caseless(label))


def _gap_if_marker(label: str) -> object:
    return "" if label.lower() in MARKERS else label


def _gap_if_pandas_gap(label: str) -> object:
    return "" if label in _PANDAS_GAPS else label


class LevelMatcher:
    """Finds labels among known levels, with tables that are built once however often it is used.

    An exact match comes first. Otherwise a label matches the only known one that differs from it
    in spaces, in case, in how a number is spelled (01, 1.0, 1) or in how yes and no are spelled.
    A known "" stands for a gap, and takes the words that pandas reads as one.
    """

    def __init__(self, known: Sequence[str]) -> None:
        self._known = known
        self._exact = {label: position for position, label in enumerate(known)}

    def positions(self, seen: Sequence[str]) -> Ints:
        """Return the position among the known levels of each label in `seen`, or -1."""
        found = np.array([self._exact.get(label, -1) for label in seen], dtype=np.int64)
        if len(found) and found.min() < 0:
            for key, positions in self._loose:
                for index in np.flatnonzero(found < 0).tolist():
                    found[index] = positions.get(key(seen[index]), -1)
        return found

    @cached_property
    def gap(self) -> int:
        """The position of the level that a gap takes, or -1."""
        return gap_position(self._known)

    @cached_property
    def _loose(self) -> list[tuple[Key, dict[object, int]]]:
        """The keys to compare by, from strict to loose, each with the level for each value.

        A value that several levels share has the position -1, so that it matches none.
        """
        labels = [label for label in self._known if label]
        keys: list[Key] = [str.strip, caseless, _by_value]
        if set(map(_by_truth, labels)) == {0.0, 1.0}:
            keys.append(_by_truth)
        if "" in self._exact:
            # Among numbers NA was read as a gap, though a file that holds only NA cannot tell.
            numeric = all(_by_value(label) is not None for label in labels)
            keys.append(_gap_if_marker if numeric else _gap_if_pandas_gap)
        tables = []
        for key in keys:
            positions: dict[object, int] = {}
            for position, value in enumerate(map(key, self._known)):
                positions[value] = -1 if value in positions else position
            tables.append((key, positions | {None: -1}))
        return tables


def match_levels(known: Sequence[str], seen: Sequence[str]) -> Ints:
    """Return the position in `known` of each label in `seen`, or -1. See `LevelMatcher`."""
    return LevelMatcher(known).positions(seen)


def gap_words(labels: Collection[str]) -> list[str]:
    """Return the labels that pandas reads as gaps. Among codes such as EU, NA is one more."""
    words = sorted(_PANDAS_GAPS.intersection(labels))
    if "NA" in words:
        codes = sum(len(label) == 2 and label.isalpha() and label.isupper() for label in labels)
        if 2 * (codes - 1) > len(labels) - 1:
            words.remove("NA")
    return words


def gap_position(known: Sequence[str]) -> int:
    """Return the level that a gap takes: its own, or the only word for one, or else -1."""
    words = [""] if known[-1] == "" else gap_words(known)
    return known.index(words[0]) if len(words) == 1 else -1
