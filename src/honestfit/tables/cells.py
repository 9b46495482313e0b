"""A column's cells as stored. Numbers and plain words stay in numpy, so polars need not load."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from honestfit.tables.columns import Labels
from honestfit.tables.words import FEW_WORDS, is_plain_word

if TYPE_CHECKING:
    import polars as pl

Cells: TypeAlias = "NDArray[Any] | Words | pl.Series"


class Words(Labels):
    """A few distinct words that cannot be numbers, dates or markers of a gap."""

    @classmethod
    def of(cls, cells: Sequence[Any]) -> Words | None:
        """None unless every cell is such a word, or None."""
        if not all(map(is_plain_word, cells[:8])):
            return None
        try:
            labels = factorise(cells)
        except TypeError:  # a cell holds a list
            return None
        plain = len(labels.names) <= FEW_WORDS and all(map(is_plain_word, labels.names))
        return cls(labels.codes, labels.names) if plain else None

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> Words:
        return Words(self.codes[rows], self.names)

    def lack(self, words: Iterable[str]) -> bool:
        return set(self.names).isdisjoint(words)


def factorise(cells: Sequence[Any]) -> Labels:
    """Numbered by first appearance. None is a gap."""
    names = [cell for cell in dict.fromkeys(cells) if cell is not None]
    places = {None: -1} | {name: place for place, name in enumerate(names)}
    return Labels(np.fromiter(map(places.__getitem__, cells), np.int64, len(cells)), names)


def holds_numbers(cells: Cells) -> bool:
    if isinstance(cells, Words):
        return False
    return isinstance(cells, np.ndarray) or cells.dtype.is_numeric()


def holds_fractions(cells: Cells) -> bool:
    if isinstance(cells, Words):
        return False
    floats = cells.dtype.kind == "f" if isinstance(cells, np.ndarray) else cells.dtype.is_float()
    if not floats:
        return False
    values = np.asarray(cells)
    return bool((values > np.floor(values)).any())


def holds_truths(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind == "b"


def as_series(cells: Cells) -> pl.Series:
    import polars as pl

    if isinstance(cells, Words):
        return pl.Series([*cells.names, None], dtype=pl.String).gather(cells.codes)
    if isinstance(cells, np.ndarray):
        return pl.Series(cells.astype(cells.dtype.newbyteorder("=")), nan_to_null=True)
    return cells
