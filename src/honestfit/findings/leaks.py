"""Target leakage: predictors that are made from the target, or from which it is made."""

import math

import numpy as np

from honestfit.arrays import Bools, Floats
from honestfit.data.chunk import Chunk
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.features.encoding import Encoding
from honestfit.features.prepare import Prepared
from honestfit.features.ranks import mid_ranks
from honestfit.features.relatives.evidence import as_levels
from honestfit.features.selection import names_subjects
from honestfit.findings.identities import identity_finding
from honestfit.findings.related_rows import adjusted_r2_of_levels
from honestfit.phrases import as_flags, listed
from honestfit.results.findings import Finding

_ROWS_CHECKED = 2000
# Shares of the target's variance that one column explains alone.
_DOMINANT, _NEARLY_THE_TARGET, _SUSPECT = 0.8, 0.98, 0.6
_FEWEST_ROWS = 20
_MOST_COEFFICIENTS = 1000  # of the regression without the suspects


def leak_findings(table: Prepared, ladder: LadderFit) -> list[Finding]:
    """Look for an exact identity, and failing that for one column that explains nearly all."""
    sample, encoding, target = table.rows.sample, table.rows.encoding, table.roles.target.name
    if not table.rows.y_sd:
        return []
    rows = sample.take(slice(None, None, math.ceil(len(sample) / _ROWS_CHECKED)))
    y = table.roles.target.to_units(rows.y)
    # Products are costly to try, and needless if the rung of pairs shows that none fits exactly.
    pairs = ladder.assessed[2].scores["train"].r2 if 2 in ladder.assessed else None
    products = table.roles.target.is_logged or pairs is None or pairs > 0.999
    found = identity_finding(encoding.layout, target, rows, y, try_products=products)
    found = found or _dominant_column(encoding.standardised, target, rows)
    return [found] if found else []


def _ranks(values: Floats) -> Floats:
    distinct, ranks = mid_ranks(values)
    return ranks[np.searchsorted(distinct, values)]


def _squared_correlations(columns: Floats, y: Floats, known: Bools) -> Floats:
    """Return r² of y with each column, over the rows where that column is known."""
    counts, columns = np.maximum(known.sum(axis=1), 1), np.where(known, columns, 0)
    columns = (columns - (columns.sum(axis=1) / counts)[:, None]) * known
    y_squares = np.abs(known @ y**2 - (known @ y) ** 2 / counts)
    spreads = np.linalg.norm(columns, axis=1) * np.sqrt(y_squares)
    return np.asarray((columns @ y / np.where(spreads > 0, spreads, np.inf)) ** 2)


def _explained_alone(encoding: Encoding, rows: Chunk) -> Floats:
    """Return the share of variance that each predictor explains alone."""
    layout, y = encoding.layout, rows.y - rows.y.mean()
    shares = np.zeros(len(layout.names))
    shares[layout.numeric] = _explained_by_numbers(layout.number_names, rows.numbers, y)
    for j, codes in zip(layout.categorical, rows.codes, strict=True):
        # Subjects that explain the target call for --group, which another finding says.
        if 2 * len(np.unique(codes)) < len(y) and not names_subjects(layout.names[j]):
            shares[j] = adjusted_r2_of_levels(codes + 1, y)
    return np.where(np.isin(layout.names, layout.predictor_names), shares, 0.0)


def _explained_by_numbers(names: list[str], numbers: Floats, y: Floats) -> Floats:
    """Return each number's squared correlation with y, or 0 for a column that is mostly gaps.

    Spearman's correlation, or the R² of the means at each value, takes its place if that shows the
    column to be nearly the target. Cheap screens pick the few columns on which those are tried.
    """
    known = ~np.isnan(numbers)
    shares = np.where(known.mean(axis=1) >= 0.5, _squared_correlations(numbers, y, known), 0.0)
    by_target = numbers.take(np.argsort(y), axis=1)
    # A monotone curve rises or falls at nearly all of a dozen wide steps up the target.
    steps = np.diff(by_target[:, :: max(1, len(y) // 12)], axis=1)
    may_be_monotone = np.minimum((steps > 0).sum(axis=1), (steps < 0).sum(axis=1)) < 2
    for j in np.flatnonzero(may_be_monotone & (shares > 0.05)):
        ranks, y_ranks = _ranks(numbers[j, known[j]])[None], _ranks(y[known[j]])
        spearman = _squared_correlations(ranks, y_ranks, np.ones(ranks.shape, dtype=bool))[0]
        if spearman > max(shares[j], _NEARLY_THE_TARGET):
            shares[j] = spearman
    # Where a number's few values fix the target, rows with like targets often share a value.
    for j in np.flatnonzero((by_target[:, 1:] == by_target[:, :-1]).mean(axis=1) > 0.4):
        level = as_levels(numbers[j])
        if not names_subjects(names[j]) and 2 * level.max() < len(y):
            by_levels = adjusted_r2_of_levels(level, y)
            if by_levels > max(shares[j], _NEARLY_THE_TARGET):
                shares[j] = by_levels
    return shares


def _explained_without(encoding: Encoding, rows: Chunk, removed: list[int]) -> float | None:
    """Return the adjusted R² of plain regression without the `removed` predictors."""
    kept = np.ones(sum(encoding.widths()), dtype=bool)
    for j in removed:
        kept[encoding.blocks()[j]] = False
    if kept.sum() > min(len(rows) * 0.8, _MOST_COEFFICIENTS):
        return None
    design = np.vstack([np.ones(len(rows)), encoding.codes(rows)[kept]]).T
    slopes, _, rank, _ = np.linalg.lstsq(design, rows.y)
    residual = rows.y - design @ slopes
    return max(0.0, float(1 - residual @ residual / (len(rows) - rank) / rows.y.var(ddof=1)))


def _dominant_column(encoding: Encoding, target: str, rows: Chunk) -> Finding | None:
    """Report a column that is nearly the target, or that explains far more than all unlike it."""
    names = encoding.layout.names
    if len(rows) < _FEWEST_ROWS or len(names) < 2:
        return None
    shares = _explained_alone(encoding, rows)
    if (top := float(shares.max())) < _DOMINANT:
        return None
    is_the_target = top >= _NEARLY_THE_TARGET
    suspects = np.flatnonzero(
        shares >= (_NEARLY_THE_TARGET if is_the_target else _SUSPECT)
    ).tolist()
    if not is_the_target and 2 * len(suspects) >= len(names):
        return None
    rest = _explained_without(encoding, rows, suspects)
    if not is_the_target and (rest is None or rest > top / 2):
        return None
    columns = tuple(names[j] for j in suspects)
    without = (
        "" if rest is None else f" Without {listed(columns)}, plain regression has R² {rest:.2f}."
    )
    message = (
        f"{names[int(np.argmax(shares))]} alone explains {np.floor(top * 1000) / 10:g}% of "
        f"{target}.{without} Will you know {listed(columns)} in time, before {target} itself? If "
        "not, this R² is a leak."
    )
    fix = as_flags("--drop", columns) if len(columns) < len(names) else None
    return Finding(
        "dominant_column", message, "alarm" if is_the_target else "warning", columns, fix=fix
    )
