"""Which surveyed columns become predictors, and their encoding."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats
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
_FEWEST_TICKS, _MOST_DIGITS = 5, 140
_MOSTLY = 0.75
_LARGEST, _SMALLEST_SPREAD = 1e100, 1e-100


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
    numeric = [column for column in columns if column.kind != "category"]
    categorical = [column for column in columns if column.kind == "category"]
    check_magnitudes(survey.numbers, [column.name for column in numeric])
    constants, identifiers, ticks = set(), set(), set()
    rows, varies = int(survey.cell_sizes.sum()), survey.numbers.varies
    for j, column in enumerate(numeric):
        if not varies[j]:
            constants.add(column.name)
            if _FEWEST_TICKS <= survey.numbers.count[j] <= rows - _FEWEST_TICKS:
                ticks.add(column.name)
        elif _may_be_an_id(column) and _numbers_rows(survey.sampled_numbers(j), column):
            identifiers.add(column.name)
    for j, (column, weights) in enumerate(zip(categorical, survey.levels, strict=True)):
        if weights is not None and len(weights) == 1:
            constants.add(column.name)
        elif len(set(labels := survey.sampled_labels(j))) == len(labels) > 2:
            identifiers.add(column.name)
    removed = (constants | identifiers) - set(keep)
    unlisted = [c.name for c, seen in zip(categorical, survey.levels, strict=True) if seen is None]
    encoding, sample = encode(survey, columns, removed.union(unlisted), standardize, calendar_only)
    return Predictors(
        encoding,
        sample,
        tuple(column.name for column in columns if column.name in identifiers & removed),
        tuple(column.name for column in columns if column.name in constants & removed),
        frozenset(ticks & removed),
        tuple(name for name in unlisted if name not in removed),
    )


def _may_be_an_id(column: Column) -> bool:
    return column.kind == "number" and (column.unnamed or named_like_an_id(column.name))


def _numbers_rows(values: Floats, column: Column) -> bool:
    """Say whether a column that is named like an id, or not at all, only numbers the rows.

    Its values are whole and different. A frame's index may also start again, where frames were
    stacked.
    """
    values = values[~np.isnan(values)]
    if (values != values.round()).any():
        return False
    is_index = column.unnamed or re.fullmatch(r"(?i)unnamed: \d+", column.name)
    if is_index and np.mean(np.diff(values) > 0) > _MOSTLY:
        return True
    return len(np.unique(values)) == len(values)


def encode(
    survey: Survey,
    columns: Sequence[Column],
    removed: Collection[str],
    standardize: bool,
    calendar_only: str | None,
) -> tuple[Encoding, Chunk]:
    """Return the encoding of the columns that are not `removed`, and the sample under it."""
    numeric = [column.name for column in columns if column.kind != "category"]
    categorical = [column.name for column in columns if column.kind == "category"]
    numbers = [j for j, name in enumerate(numeric) if name not in removed]
    categories = [j for j, name in enumerate(categorical) if name not in removed]
    orders = {column.name: filter(None, column.order) for column in columns}
    levels, level_weights = [], []
    for j in categories:
        weights = survey.levels[j]
        assert weights is not None
        declared = [level for level in orders[categorical[j]] if level in weights]
        levels.append((*declared, *sorted(set(weights).difference(declared), key=_level_order)))
        level_weights.append(np.array([weights[level] for level in levels[-1]], dtype=np.float64))
    kept = [column for column in columns if column.name not in removed]
    layout = Layout(tuple(c.name for c in kept), tuple(c.kind for c in kept), tuple(levels))
    indirect = [layout.category_names[row] for row in layout.large_categories_past(MAX_LEVELS)]
    indirect += [name for name in layout.names if name == calendar_only]
    layout = replace(layout, indirect=frozenset(indirect))
    parts = []
    for chunk, labels in survey.sample:
        inputs = layout.code(chunk.numbers[numbers], [labels[j] for j in categories])
        parts.append(replace(chunk, numbers=inputs.numbers, codes=inputs.codes))
    rows, moments = int(survey.cell_sizes.sum()), survey.numbers.select(numbers)
    return learn_encoding(layout, moments, level_weights, rows, standardize), Chunk.join(parts)


def check_magnitudes(moments: ColumnMoments, names: Sequence[str]) -> None:
    """Refuse numbers whose squares float64 cannot hold."""
    varies = moments.varies
    huge = varies & (np.maximum(-moments.low, moments.high) > _LARGEST)
    tiny = varies & (moments.high < moments.low + _SMALLEST_SPREAD)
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


def _level_order(label: str) -> tuple[int, float, str, str]:
    """Sort as R sorts a factor: numbers by value, words whatever their case, and the gap last."""
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", label):
        return 0, float(label), label, label
    return 1 + (label == GAP_LEVEL), 0.0, label.casefold(), label.swapcase()
