"""Numbers as people write them."""

import numpy as np
import polars as pl

from honestfit.arrays import Floats
from honestfit.tables.values.patterns import as_mask
from honestfit.tables.values.words import GROUPING

CURRENCY = r"(?:(?:US|R|A|C)\$|\p{Sc})"
# For each mark, numbers such as 1,234 in which it could mark either decimals or thousands.
AMBIGUOUS = {mark: rf"^[+-]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$" for mark in GROUPING}

_LOOKALIKES = dict(
    zip("０１２３４５６７８９．，－＋％−–’\u00a0\u202f\u2009", "0123456789.,-+%--'   ", strict=True)
)


def pattern(decimal: str) -> str:
    """Return the pattern of a bare number with this decimal mark, its thousands grouped or not."""
    group = GROUPING[decimal]
    western = rf"[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}})+"
    indian = rf"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    digits = rf"(?:[0-9]+|{western}|{indian})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"^[+-]?(?:(?:{digits})(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))$"


def bare(text: pl.Series) -> pl.Series:
    """Remove currency and percent signs, and write accountants' (5) and 5- as -5.

    Exports write ="5" to keep a spreadsheet from changing the digits, and that is 5.
    """
    if not text.str.contains(r"[$%(=]|-$|[^\x00-\x7f]").any():
        return text
    return (
        text.str.replace_many(_LOOKALIKES)
        .str.replace(r'^="(.*)"$', "${1}")
        .str.replace(rf"^([+(-]?) ?{CURRENCY} *", "${1}")
        .str.replace(rf" ?(?:{CURRENCY}|%)(\)?)$", "${1}")
        .str.replace(r"^\((.*)\)$|^(.*[0-9])-$", "-${1}${2}")
    )


def is_percent(text: pl.Series) -> pl.Series:
    return text.str.contains(r"[%％]\)?$")


def parse(text: pl.Series, decimal: str) -> Floats:
    """Return the numbers, with NaN where the text is none. 5% is 0.05, as in a spreadsheet."""
    # Most columns hold nothing but digits and a decimal mark, and need only a cast.
    if decimal == "." or not text.str.contains(".", literal=True).any():
        pointed = text if decimal == "." else text.str.replace(",", ".", literal=True)
        plain = pointed.cast(pl.Float64, strict=False)
        if plain.null_count() == text.null_count():
            return plain.to_numpy()
    digits = bare(text).str.replace_many([GROUPING[decimal], " ", "'", decimal], ["", "", "", "."])
    values = digits.cast(pl.Float64, strict=False).to_numpy()
    return np.where(as_mask(is_percent(text)), values / 100, values)
