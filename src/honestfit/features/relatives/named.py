"""The predictor, if any, that names subjects or sites, judged by its name and by its evidence."""

import re
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.features.anova import intraclass_correlation
from honestfit.features.layout import Layout
from honestfit.features.relatives.evidence import FEWEST_UNITS, LEAST_OF_TARGET, as_levels
from honestfit.features.relatives.residuals import linear_spline, net_of, plain_residuals
from honestfit.features.selection import names_subjects

_NAMED_LIKE_A_GROUP = re.compile(
    r"(?i)(school|classroom|teacher|prof|professor|student|pupil|child|mother|family|litter|animal"
    r"|hospital|clinic|doctor|cent(er|re)|lab|firm|company|store|customer|user|worker|employee"
    r"|rater|batch|plot|village|farm|herd)[\W_]?(no|num|number|code|name)?"
)
_NAMED_LIKE_A_PERIOD = re.compile(
    r"(?i)(^|[\W_])(year|yr|quarter|month|mnth|week|day|date|hour|hr|time|period|wave|age)s?($|[\W_])"
)
_MOST_LEVELS_PER_ROW = 0.8  # with more, few rows have another of their level
# Without a telling name, a few large levels are more likely kinds than subjects.
_SOME_LEVELS, _MANY_LEVELS = 15, 30
_ROWS_OF_A_SMALL_LEVEL = 20
_LEAST_CORRELATION = 0.05
_MOST_SCREENED = 64  # later columns are examined only if their names suggest it


@dataclass(frozen=True)
class NamedGroup:
    """A column of labels whose rows share their errors."""

    name: str
    levels: int
    correlation: float  # of plain regression's errors within a level; 0 unless clearly positive


def likely_group(rows: Chunk, layout: Layout) -> NamedGroup | None:
    """Return the column of labels within which errors are most alike. `rows` are in file order.

    Failing that, a column that repeats and is named like an id is returned on its name alone.
    """
    found = []
    for j, name in enumerate(layout.names):
        named = names_subjects(name) or bool(_NAMED_LIKE_A_GROUP.fullmatch(name))
        unlikely = layout.kinds[j] == "date" or _NAMED_LIKE_A_PERIOD.search(name)
        if named or (j < _MOST_SCREENED and not unlikely):
            found.append(_as_group(rows, layout, j, named))
    likely = [
        group
        for group in filter(None, found)
        if group.correlation > _LEAST_CORRELATION or names_subjects(group.name)
    ]
    return max(likely, key=lambda group: group.correlation, default=None)


def _as_group(rows: Chunk, layout: Layout, predictor: int, named: bool) -> NamedGroup | None:
    """Measure the errors that a column's levels share, if it has the shape of a group."""
    values, is_number = layout.values_of(rows, predictor), layout.kinds[predictor] != "category"
    if is_number and not (named or _looks_like_codes(values)):
        return None
    level = as_levels(values)
    levels = int(level.max()) + 1
    if not FEWEST_UNITS <= levels <= _MOST_LEVELS_PER_ROW * len(rows):
        return None
    if not (named or _shaped_like_subjects(rows, level, is_number)):
        return None
    residuals = plain_residuals(rows, levels)
    if is_number and not named:
        # A quantity has a smooth effect, whereas neighbouring codes have nothing in common.
        residuals = net_of(residuals[None], linear_spline(values.astype(np.float64)), [])[0]
    correlation = intraclass_correlation(level, residuals)
    matters = correlation * residuals.var() > LEAST_OF_TARGET
    return NamedGroup(layout.names[predictor], levels, correlation if matters else 0.0)


def _looks_like_codes(values: Floats | Ints) -> bool:
    """Say whether whole numbers look like ids, and not like counts or rounded measurements.

    Ids either count up from a round number, each about as common as the next, or are scattered
    far more thinly than any measurement is.
    """
    known = values[~np.isnan(values)]
    if not len(known) or (known != known.round()).any():
        return False
    distinct, counts = np.unique(known, return_counts=True)
    span = distinct[-1] - distinct[0] + 1
    counts_up = distinct[0] % 100 in (0, 1) and len(distinct) >= 0.8 * span
    each_in_one_block = np.count_nonzero(np.diff(known)) < 1.1 * len(distinct)
    scattered = each_in_one_block and span > 5 * len(distinct)
    equally_common = counts.max() <= 4 * np.median(counts)
    return bool(equally_common and (counts_up or scattered))


def _shaped_like_subjects(rows: Chunk, level: Ints, is_number: bool) -> bool:
    """Say whether levels are many, or are several and either small or with traits of their own.

    A trait is a column that is constant within each level. The traits of a number may be mere
    functions of it, so they do not count.
    """
    levels = int(level.max()) + 1
    if levels < _SOME_LEVELS:
        return False
    if levels >= _MANY_LEVELS or len(rows) <= _ROWS_OF_A_SMALL_LEVEL * levels:
        return True
    if is_number:
        return False
    first_of_level = np.unique(level, return_index=True)[1][level]
    columns = (*rows.numbers, *rows.codes)
    traits = sum(np.array_equal(column, column[first_of_level]) for column in columns)
    return traits > 1  # the column itself is one
