"""Finding whether a target has two levels, and which of them counts as 1."""

import numpy as np

from honestfit.errors import InputError
from honestfit.phrases import listed
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Column
from honestfit.tables.source import Source
from honestfit.tables.values.levels import YES_OR_NO, match_levels
from honestfit.tables.values.words import MARKERS

_FIRST_ROWS = 100  # enough to show that nearly any column of numbers has more than two values
_MOST_LABELS = 2 + len(MARKERS)


def two_levels(source: Source, column: Column, positive: str | None = None) -> tuple[str, ...]:
    """Return the labels that stand for 0 and for 1, or () unless the column has exactly two.

    Unless `positive` names it, 1 is yes or true, or else the later label: in the order that the
    column declares, by value, or by alphabet. R's `glm` and scikit-learn also take the later one.
    """
    labels = _distinct_labels(source, column)
    if len(labels) != 2:
        if positive is not None:
            found = "more than two" if len(labels) > 2 else "only one" if labels else "none"
            raise InputError(
                f"--positive needs a target with two values, but {column.name!r} has {found}. "
                "Leave it out, or recode the column."
            )
        return ()
    levels = _in_default_order(labels, column)
    if positive is None:
        return levels
    position = match_levels(levels, [positive])[0]
    if position < 0:
        raise InputError(
            f"--positive {positive!r} is not a value of {column.name!r}, which has "
            f"{listed([repr(level) for level in levels])}. Name one of them."
        )
    return levels if position == 1 else levels[::-1]


def _distinct_labels(source: Source, column: Column) -> set[str]:
    """Return the column's labels; where they are many, just enough to show that."""
    name = column.name
    if column.kind != "category":
        first = next(source.batches([name])).numbers([name])[0]
        first = np.unique(first[~np.isnan(first)][:_FIRST_ROWS])
        if len(first) > 2:
            return set(map(str, first))

    def labels_of(batch: Batch) -> set[str]:
        labels = batch.labels(name)
        used = np.unique(labels.codes[labels.codes >= 0])[: _MOST_LABELS + 1]
        return {labels.names[code] for code in used}

    labels = source.reduce([name], labels_of, _bounded_union, "Reading the target")
    # Beside two labels, a word such as NA is a gap. Beside one, a word such as "none" is the other.
    without_gaps = {label for label in labels if label.lower() not in MARKERS}
    return without_gaps if len(without_gaps) > 1 else labels - {"NA", "NaN", "nan", "N/A", "?"}


def _bounded_union(earlier: set[str], later: set[str]) -> set[str]:
    """Merge two batches' labels, until there are too many for a target with two levels."""
    return earlier if len(earlier) > _MOST_LABELS else earlier | later


def _in_default_order(labels: set[str], column: Column) -> tuple[str, ...]:
    """Sort two labels by the first rule that applies to them, as `two_levels` describes."""
    truths = {label: YES_OR_NO.get(label.lower(), -1.0) for label in labels}
    if set(truths.values()) == {0.0, 1.0}:
        return tuple(sorted(labels, key=truths.__getitem__))
    if labels.issubset(column.order):
        return tuple(sorted(labels, key=column.order.index))
    if column.kind == "number":
        return tuple(sorted(labels, key=float))
    return tuple(sorted(labels, key=lambda label: (label.lower() not in MARKERS, label)))
