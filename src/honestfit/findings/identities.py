"""A target that is a sum, a product or a ratio of its predictors, written as an equation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.features.interactions.terms import level_name
from honestfit.features.layout import Layout
from honestfit.findings.equations import write_product, write_sum
from honestfit.findings.identity_search import Identity, find_identity
from honestfit.phrases import as_flags, listed
from honestfit.results.findings import Finding

_EXACT = 1e-10  # of the variance
_MOST_LEVELS_SHOWN = 4
_MOST_TERMS, _MOST_COLUMNS_FOR_PRODUCTS = 1500, 20
_FEWEST_ROWS = 5
_MOST_DECIMALS, _ROWS_FOR_DECIMALS = 6, 200  # for finding how a column was rounded
_MANY_VALUES = 20  # a column with fewer holds counts or codes, which were not rounded
_SPARE_ROWS = 20  # an equation that is not exact needs these, and two more for each term


@dataclass(frozen=True, eq=False)
class _Terms:
    """Candidate terms of an equation, with their values in shape (terms, rows)."""

    labels: list[str]
    sources: list[tuple[str, ...]]  # the columns that each is made of
    values: Floats


def identity_finding(
    layout: Layout, target: str, rows: Chunk, y: Floats, *, try_products: bool
) -> Finding | None:
    """Return an alarm if `y`, in the user's units, is an exact function of a few predictors."""
    for terms, in_logs in _attempts(layout, rows, y, try_products):
        if found := _search(terms, y, in_logs):
            # Over a short range, a few columns can mimic the log of one to many digits.
            logs = _logs(layout, rows)
            if (logged := _search(logs, y, False)) and len(logged.columns) < len(found.columns):
                return _finding(layout, target, logs, logged, False)
            return _finding(layout, target, terms, found, in_logs)
    return None


def _search(terms: _Terms, y: Floats, in_logs: bool) -> Identity | None:
    """Return an equation in these terms that holds exactly or to rounding, on rows without gaps."""
    complete = ~np.isnan(terms.values).any(axis=0)
    if complete.sum() < _FEWEST_ROWS:
        return None
    values = np.vstack([terms.values, y]).compress(complete, axis=1)
    found = find_identity(np.log(values) if in_logs else values)
    holds = found and (found.unexplained < _EXACT or _within_rounding(found, values, in_logs))
    return found if holds else None


def _logs(layout: Layout, rows: Chunk) -> _Terms:
    """Return the logarithms of the numbers that are positive in every row."""
    positive = np.flatnonzero((rows.numbers > 0).all(axis=1))
    names = [layout.number_names[j] for j in positive]
    labels = [f"log({name})" for name in names]
    return _Terms(labels, [(name,) for name in names], np.log(rows.numbers[positive]))


def _within_rounding(found: Identity, values: Floats, in_logs: bool) -> bool:
    """Say whether every row is missed by no more than rounding its numbers could explain."""
    *columns, y = used = values[[*found.columns, -1]]
    if len(y) < _SPARE_ROWS + 2 * len(columns):
        return False
    steps = [_last_decimal(each) if len(np.unique(each)) > _MANY_VALUES else 0 for each in columns]
    errors = np.array([*steps, _last_decimal(y)])[:, None] / 2
    allowed = np.append(np.abs(found.slopes), 1) @ (errors / used if in_logs else errors)
    # The slopes were estimated from the rounded numbers, so they miss a little too.
    return bool((np.abs(found.residual) <= 1.5 * allowed + found.residual.std() / 2).all())


def _last_decimal(values: Floats) -> float:
    """Return the step to which the values were rounded, such as 0.01, or 0 if they were not."""
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = values[:_ROWS_FOR_DECIMALS] * 10.0**decimals
        if (np.abs(scaled - scaled.round()) < 1e-4).all():
            return 10.0**-decimals
    return 0.0


def _attempts(
    layout: Layout, rows: Chunk, y: Floats, try_products: bool
) -> Iterator[tuple[_Terms, bool]]:
    """Yield each set of terms to try, and whether to regress on their logs."""
    gaps = np.isnan(rows.numbers).mean(axis=1)
    # Columns that are mostly gaps would leave no complete row.
    for most_gaps in (0.5, 0.0) if gaps.any() else (0.0,):
        kept = np.flatnonzero(gaps <= most_gaps)
        labels, numbers = [layout.number_names[j] for j in kept], rows.numbers[kept]
        plain = _Terms(labels, [(label,) for label in labels], numbers)
        yield _with_levels(plain, layout, rows), False
        positive = np.flatnonzero(~(numbers <= 0).any(axis=1))
        if y.min() > 0 and len(positive):
            names = [labels[j] for j in positive]
            yield _Terms(names, [(name,) for name in names], numbers[positive]), True
        if try_products and 1 < len(labels) <= _MOST_COLUMNS_FOR_PRODUCTS:
            first, second = np.triu_indices(len(labels), 1)
            pairs = [(labels[j], labels[k]) for j, k in zip(first, second, strict=True)]
            values = np.vstack([numbers, numbers[first] * numbers[second]])
            terms = _Terms([*labels, *map(" × ".join, pairs)], [*plain.sources, *pairs], values)
            yield _with_levels(terms, layout, rows), False


def _with_levels(terms: _Terms, layout: Layout, rows: Chunk) -> _Terms:
    """Add an indicator for each level but the first, of every category that there is room for."""
    labels, sources, values = list(terms.labels), list(terms.sources), [terms.values]
    for name, levels, codes in zip(layout.category_names, layout.levels, rows.codes, strict=True):
        if len(levels) * 2 <= len(rows) and len(labels) + len(levels) <= _MOST_TERMS:
            labels += [f"[{name} is {level_name(level)}]" for level in levels[1:]]
            sources += [(name,)] * (len(levels) - 1)
            values.append((codes == np.arange(1, len(levels))[:, None]).astype(np.float64))
    return _Terms(labels, sources, np.vstack(values))


def _finding(layout: Layout, target: str, terms: _Terms, found: Identity, in_logs: bool) -> Finding:
    """Write the alarm, with the equation and the columns to drop."""
    equation, exact = _equation(layout, terms, found, in_logs), found.unexplained < _EXACT
    checked = len(found.residual)
    which = " (those without gaps)" if checked < terms.values.shape[1] else ""
    columns = tuple(dict.fromkeys(name for j in found.columns for name in terms.sources[j]))
    message = (
        f"{target} = {equation}, {'exactly' if exact else 'to within rounding'}, in all "
        f"{checked:,} rows checked{which}. R² then measures arithmetic, not prediction. "
    )
    if len(columns) == len(layout.names):
        message += "The target is made of every predictor, so there is nothing to drop or to learn."
        return Finding("exact_identity", message, "alarm", columns)
    them = "it" if len(columns) == 1 else "them"
    message += f"Leave out {listed(columns)} unless you will have {them} before {target} is known."
    return Finding("exact_identity", message, "alarm", columns, fix=as_flags("--drop", columns))


def _equation(layout: Layout, terms: _Terms, found: Identity, in_logs: bool) -> str:
    """Write the right-hand side, with as many digits as the fit supports."""
    digits = 3
    if found.unexplained < _EXACT:
        digits = 6 if found.unexplained < 1e-16 else 4

    def rounded(value: float) -> float:
        return float(f"{value:.{digits}g}")

    sources, slopes = [terms.sources[j] for j in found.columns], {}
    for j, source, slope in zip(found.columns, sources, found.slopes, strict=True):
        if source[0] in layout.category_names and sources.count(source) > _MOST_LEVELS_SHOWN:
            slopes[f"[an amount for each {source[0]}]"] = 1.0
        else:
            slopes[terms.labels[j]] = rounded(slope)
    if in_logs:
        return write_product(slopes, rounded(np.exp(min(found.intercept, 700))))
    return write_sum(slopes, rounded(found.intercept))
