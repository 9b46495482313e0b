"""Columns in which some cells are stored as numbers and others as text.

A spreadsheet turns 950 into a number, and leaves 1.050 as text if its own language has no such
thousands. The stored numbers say nothing of the text's decimal mark, but their size does.
"""

import numpy as np
import polars as pl

from honestfit.tables.values import numerals
from honestfit.tables.values.words import GROUPING, PADDING

# Thousands are a thousand times a decimal, so only one reading can be this near the numbers.
_NEAR = 10.0


def numbers_beside_text(cells: pl.Series, is_number: pl.Series, decimal: str | None) -> pl.Series:
    """Write the stored numbers so that they are unambiguous, and have the text's decimal mark.

    `cells` holds every cell as text, with a decimal point in those that `is_number` marks.
    """
    is_number = is_number & cells.str.contains(r"^-?[0-9]").fill_null(False)
    if not is_number.any():
        return cells
    text = numerals.bare(cells.filter(~is_number).drop_nulls().str.strip_chars(PADDING))
    fits = {mark: text.str.contains(numerals.pattern(mark)) for mark in GROUPING}
    numeric = fits["."] | fits[","]
    marks = [mark for mark in GROUPING if (fits[mark] == numeric).all()]
    ambiguous = text.filter(text.str.contains("|".join(numerals.AMBIGUOUS.values())))
    mark = decimal or (
        marks[0] if len(marks) == 1 else _mark_by_size(ambiguous, cells.filter(is_number))
    )

    # A last zero keeps the value, and shows that the mark is not between thousands.
    written = cells.str.replace(r"^(-?[0-9]{1,3}\.[0-9]{3})$", "${1}0")
    if mark and len(ambiguous):
        written = written.str.replace(r"^(-?[0-9]+)$", "${1}.0")
    return written.str.replace(".", mark or ".", literal=True).zip_with(is_number, cells)


def _mark_by_size(ambiguous: pl.Series, numbers: pl.Series) -> str | None:
    """Return the mark under which cells such as 1.050 come near the stored numbers, if one does."""
    sizes = np.abs(numerals.parse(numbers, "."))
    sizes = sizes[sizes > 0]
    if not len(ambiguous) or not len(sizes):
        return None
    low, high = np.quantile(sizes, [0.25, 0.75])
    near = [
        mark
        for mark in GROUPING
        if low / _NEAR <= np.median(np.abs(numerals.parse(ambiguous, mark))) <= high * _NEAR
    ]
    return near[0] if len(near) == 1 else None
