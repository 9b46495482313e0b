"""Evidence from the two commonest kinds of text, without the tests that they cannot pass.

Either shortcut reads a long table two to three times as fast. Each returns None unless it is sure
to lead to the decision that the full evidence would.
"""

import re
from collections import Counter

import polars as pl

from honestfit.tables.inference.evidence import Evidence, Example, first_example, of_one_kind
from honestfit.tables.values.reading import Missing
from honestfit.tables.values.words import ANY_MONTH, DATE_FORMS, GROUPING, MARKERS, TOTAL_LABEL

_MOST_WORDS = 200  # each is tested in Python
# A decimal whose mark cannot be a thousands separator.
_DECIMAL = re.compile(r"-?[0-9]+([.,])(?![0-9]{3}$)0*[1-9][0-9]*")
# Dates that start with a letter have a separator, except periods such as Q12010 and Jan20.
_MAYBE_PERIOD = rf"(?i:(?:{ANY_MONTH}|fy|[qthsm]|[ck]?w[ek]*)[0-9_][0-9_q]|p[0-9d]*t[0-9])"
_PLAIN_WORD = re.compile(
    r"[A-Za-z](?:[A-Za-z _-]{0,99}[A-Za-z])?"
    rf"|(?!{_MAYBE_PERIOD})[A-Za-z]{{1,50}}[0-9_][A-Za-z0-9_]{{0,50}}"
)
_NOT_PLAIN = {*MARKERS, "inf", "infinity"}


def of_plain_words(text: pl.Series, part: int, missing: Missing) -> Evidence | None:
    """Return the evidence of a column that holds only a few different words."""
    if text.dtype != pl.String or not all(map(_is_plain_word, text.head(8).drop_nulls())):
        return None
    counts = text.alias("word").rechunk().value_counts()
    if counts.height > _MOST_WORDS:
        return None
    spellings = Counter({word: count for word, count in counts.iter_rows() if word is not None})
    if not all(_is_plain_word(word) and word not in missing.texts for word in spellings):
        return None
    if not spellings:
        return Evidence()
    first = first_example(text, part)
    evidence = of_one_kind(spellings.total(), (), first)
    evidence.spellings = spellings
    evidence.count_truths(first)
    return evidence


def of_plain_decimals(text: pl.Series, part: int, missing: Missing) -> Evidence | None:
    """Return the evidence of bare decimals, if one of the first few proves what their mark is."""
    if text.dtype != pl.String or missing.texts:
        return None
    for row, cell in enumerate(text.head(32).to_list()):
        if cell and (proof := _DECIMAL.fullmatch(cell)):
            mark, example = proof[1], Example(part, row, cell)
            if not text.str.contains(f"^-?[0-9]{{1,30}}(?:[{mark}][0-9]{{1,30}})?$").all():
                return None
            filled = text.count()
            fits = Counter({mark: filled, "either": filled})
            misfits = dict.fromkeys((*DATE_FORMS, "clock", "truth"), first_example(text, part))
            misfits[GROUPING[mark]] = example
            traits = {"measured": example, "plain": example}
            return Evidence(filled, fits, misfits, traits, spellings=None)
    return None


def _is_plain_word(cell: str) -> bool:
    """Say whether the cell is surely a label, and needs no tidying."""
    plain = _PLAIN_WORD.fullmatch(cell) is not None and cell.lower() not in _NOT_PLAIN
    return plain and not re.search(TOTAL_LABEL, cell)
