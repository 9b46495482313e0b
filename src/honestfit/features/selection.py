"""Which surveyed columns become predictors, and their encoding."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from honestfit.arrays import LARGEST_NUMBER
from honestfit.data.chunk import Chunk
from honestfit.errors import InputError
from honestfit.features.encoding import Encoding
from honestfit.features.layout import GAP_LEVEL, Layout
from honestfit.features.moments import ColumnMoments, learn_encoding
from honestfit.features.survey import MAX_LEVELS, Survey
from honestfit.phrases import listed
from honestfit.tables.columns import Column

_NAMED_LIKE_AN_ID = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)($|[\W_]))|[a-z](Id|ID)$"
    r"|(?i:^(index|idx|key|no\.?|#|obs|row[\W_]?(id|no|num|number|names?)?|unnamed: \d+)$)"
)
_NAMED_LIKE_A_SUBJECT = re.compile(
    r"(?i)(subject|subj|participant|patient|person|respondent|household|cluster|site)(_?(no|number))?"
)
_FEWEST_TICKS = 5  # the filled cells, and the blank ones, that make a constant a tick box
_MOSTLY = 0.75  # the share of its steps on which a frame's index rises
_MOST_DIGITS = 140  # of a product whose squares are summed; double precision ends at 1e308


@dataclass(frozen=True, eq=False)
class Predictors:
    """The encoding of the columns that were kept, and the names of those that were removed."""

    encoding: Encoding
    sample: Chunk
    identifiers: tuple[str, ...]
    constants: tuple[str, ...]
    ticks: frozenset[str]  # the constants that are filled in some rows and blank in others
    too_varied: tuple[str, ...]  # categories whose labels the memory cannot hold


def named_like_an_id(name: str) -> bool:
    return bool(_NAMED_LIKE_AN_ID.search(name))


def names_subjects(name: str) -> bool:
    """Say whether a column's name suggests that it identifies people or sites."""
    return named_like_an_id(name) or bool(_NAMED_LIKE_A_SUBJECT.fullmatch(name))


def choose_predictors(
    survey: Survey,
    columns: Sequence[Column],
    keep: Collection[str],
    standardize: bool,
    calendar_only: str | None = None,
) -> Predictors:
    """Remove constants and identifiers, unless they are in `keep`, and encode the rest.

    `calendar_only` names a column of dates that serves only through its calendar parts.
    """
    check_magnitudes(survey.numbers, survey.number_names)
    constants = _constants(survey).difference(keep)
    identifiers = _identifiers(survey, columns).difference(keep, constants)
    removed = constants | identifiers
    too_varied = tuple(
        name for name, weights in survey.levels.items() if weights is None and name not in removed
    )
    encoding, sample = _encode(survey, columns, {*removed, *too_varied}, standardize, calendar_only)
    filled = dict(zip(survey.number_names, survey.numbers.count.tolist(), strict=True))
    ticks = [
        name
        for name in constants
        if _FEWEST_TICKS <= filled.get(name, 0) <= survey.rows - _FEWEST_TICKS
    ]
    return Predictors(
        encoding,
        sample,
        tuple(column.name for column in columns if column.name in identifiers),
        tuple(column.name for column in columns if column.name in constants),
        frozenset(ticks),
        too_varied,
    )


def _constants(survey: Survey) -> set[str]:
    """Return the numbers that have one value apart from gaps, and the categories of one level."""
    numbers = set(compress(survey.number_names, ~survey.numbers.varies))
    return numbers | {name for name, weights in survey.levels.items() if len(weights or ()) == 1}


def _identifiers(survey: Survey, columns: Sequence[Column]) -> set[str]:
    """Return the columns that only name the rows, judged by the sample."""
    found = set()
    for column in columns:
        if column.kind == "category":
            labels = survey.sampled_labels(column.name)
            if len(set(labels)) == len(labels) > 2:
                found.add(column.name)
        elif _may_be_an_id(column) and _only_numbers_rows(survey, column):
            found.add(column.name)
    return found


def _may_be_an_id(column: Column) -> bool:
    return column.kind == "number" and (column.unnamed or named_like_an_id(column.name))


def _only_numbers_rows(survey: Survey, column: Column) -> bool:
    """Say whether a column that is named like an id, or not at all, only numbers the rows.

    Its values are whole and different. A frame's index may also start again, where frames were
    stacked.
    """
    values = survey.sampled_numbers(column.name)
    values = values[~np.isnan(values)]
    if len(values) < 2 or (values != values.round()).any():
        return False
    is_index = column.unnamed or re.fullmatch(r"(?i)unnamed: \d+", column.name)
    if is_index and np.mean(np.diff(values) > 0) > _MOSTLY:
        return True
    return len(np.unique(values)) == len(values)


def _encode(
    survey: Survey,
    columns: Sequence[Column],
    removed: Collection[str],
    standardize: bool,
    calendar_only: str | None,
) -> tuple[Encoding, Chunk]:
    """Return the encoding of the columns that are not `removed`, and the sample under it."""
    kept = [column for column in columns if column.name not in removed]
    weights = {c.name: survey.levels[c.name] or Counter() for c in kept if c.kind == "category"}
    levels = tuple(_ordered_levels(c, weights[c.name]) for c in kept if c.kind == "category")
    layout = Layout(tuple(c.name for c in kept), tuple(c.kind for c in kept), levels)
    indirect = [layout.category_names[row] for row in layout.large_categories_past(MAX_LEVELS)]
    indirect += [name for name in layout.names if name == calendar_only]
    layout = replace(layout, indirect=frozenset(indirect))
    numbers = [j for j, name in enumerate(survey.number_names) if name not in removed]
    parts = []
    for chunk, labels in survey.sample:
        inputs = layout.code(chunk.numbers[numbers], [labels[name] for name in weights])
        parts.append(replace(chunk, numbers=inputs.numbers, codes=inputs.codes))
    level_weights = [
        np.array([by_label[level] for level in own], dtype=np.float64)
        for by_label, own in zip(weights.values(), levels, strict=True)
    ]
    moments = survey.numbers.select(numbers)
    encoding = learn_encoding(layout, moments, level_weights, survey.rows, standardize)
    return encoding, Chunk.join(parts)


def _ordered_levels(column: Column, labels: Collection[str]) -> tuple[str, ...]:
    """Return the labels in any order that the column declares, and then the rest as R would."""
    declared = [label for label in column.order if label and label in labels]
    return (*declared, *sorted(set(labels).difference(declared), key=_level_order))


def _level_order(label: str) -> tuple[int, float, str, str]:
    """Sort as R sorts a factor: numbers by value, words whatever their case, and the gap last."""
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", label):
        return 0, float(label), label, label
    return 1 + (label == GAP_LEVEL), 0.0, label.casefold(), label.swapcase()


def check_magnitudes(moments: ColumnMoments, names: Sequence[str]) -> None:
    """Refuse numbers whose squares float64 cannot hold."""
    varies = moments.varies
    huge = varies & (np.maximum(-moments.low, moments.high) > LARGEST_NUMBER)
    tiny = varies & (moments.high < moments.low + 1 / LARGEST_NUMBER)
    if (huge | tiny).any():
        j = int(np.argmax(huge | tiny))
        raise InputError(
            f"Column {names[j]!r} runs from {moments.low[j]:.3g} to {moments.high[j]:.3g}, "
            f"which is too {'large' if huge[j] else 'small'} to square. Change its units, or "
            "correct the cell."
        )


def check_products(encoding: Encoding, order: int) -> None:
    """Refuse raw numbers whose products of this order are too large to square."""
    if encoding.standardize:
        return
    sizes = np.log10(np.maximum(-encoding.low, encoding.high).clip(min=1))
    largest = np.argsort(-sizes)[:order]
    if (digits := sizes[largest].sum()) > _MOST_DIGITS:
        names = listed([encoding.layout.number_names[j] for j in sorted(largest)])
        raise InputError(
            f"Products of {names} can reach 1e{digits:.0f}, which is too large to square. "
            "Standardise the columns, change their units, or lower --order."
        )
