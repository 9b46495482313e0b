"""A target that is a sum, a product or a ratio of its predictors, written as an equation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.chunk import Chunk
from honestfit.design.encoding import Layout
from honestfit.design.terms import level_name
from honestfit.results.findings import Finding, listed, options
from honestfit.solvers.identity import Identity, find_identity

_WIDEST, _WIDEST_FOR_PRODUCTS = 1500, 20


@dataclass(frozen=True)
class _Terms:
    labels: list[str]
    sources: list[tuple[str, ...]]  # the columns that each is made of
    values: Floats


def identity_finding(
    layout: Layout, target: str, rows: Chunk, y: Floats, *, try_products: bool
) -> Finding | None:
    """`y` is in the user's units."""
    rounding = _rounding(y)
    for terms, in_logs in _attempts(layout, rows, y, try_products):
        complete = ~np.isnan(terms.values).any(axis=0)
        if complete.sum() < 5:
            continue
        values, truth = terms.values.compress(complete, axis=1), y[complete]
        slack = rounding / truth.min() if in_logs else rounding
        if found := find_identity(values, np.log(truth) if in_logs else truth, slack):
            return _finding(layout, target, terms, found, in_logs, len(truth))
    return None


def _rounding(y: Floats) -> float:
    """Half a unit in the last decimal that y is stored to."""
    scaled = np.multiply.outer(10.0 ** np.arange(7), y[:200])
    whole = (np.abs(scaled - scaled.round()) < 1e-4).all(axis=1)
    return float(0.5 / 10 ** np.argmax(whole)) if whole.any() else 0.0


def _attempts(
    layout: Layout, rows: Chunk, y: Floats, try_products: bool
) -> Iterator[tuple[_Terms, bool]]:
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
            yield _Terms(names, [(name,) for name in names], np.log(numbers[positive])), True
        if try_products and 1 < len(labels) <= _WIDEST_FOR_PRODUCTS:
            first, second = np.triu_indices(len(labels), 1)
            pairs = [(labels[j], labels[k]) for j, k in zip(first, second, strict=True)]
            values = np.vstack([numbers, numbers[first] * numbers[second]])
            terms = _Terms([*labels, *map(" × ".join, pairs)], [*plain.sources, *pairs], values)
            yield _with_levels(terms, layout, rows), False


def _with_levels(terms: _Terms, layout: Layout, rows: Chunk) -> _Terms:
    labels, sources, values = list(terms.labels), list(terms.sources), [terms.values]
    for name, levels, codes in zip(layout.category_names, layout.levels, rows.codes, strict=True):
        if len(levels) * 2 <= len(rows) and len(labels) + len(levels) <= _WIDEST:
            labels += [f"[{name} is {level_name(level)}]" for level in levels[1:]]
            sources += [(name,)] * (len(levels) - 1)
            values.append((codes == np.arange(1, len(levels))[:, None]).astype(np.float64))
    return _Terms(labels, sources, np.vstack(values))


def _finding(
    layout: Layout, target: str, terms: _Terms, found: Identity, in_logs: bool, checked: int
) -> Finding:
    labels = [terms.labels[j] for j in found.columns]
    digits = 6 if found.exact else 3
    slopes = [float(f"{slope:.{digits}g}") for slope in found.slopes]
    if in_logs:
        equation = _product(labels, slopes, float(f"{np.exp(found.intercept):.{digits}g}"))
    else:
        equation = _sum(labels, slopes, float(f"{found.intercept:.{digits}g}"))
    columns = tuple(dict.fromkeys(name for j in found.columns for name in terms.sources[j]))
    message = (
        f"{target} = {equation}, {'exactly' if found.exact else 'to within rounding'}, in all "
        f"{checked:,} rows checked. R² then measures arithmetic, not prediction. "
    )
    if len(columns) == len(layout.names):
        message += "The target is made of every predictor, so there is nothing to drop or to learn."
        return Finding("exact_identity", message, "alarm", columns)
    message += f"Leave out {listed(columns)} unless you will have them before {target} is known."
    return Finding("exact_identity", message, "alarm", columns, fix=options("--drop", columns))


def _sum(labels: list[str], slopes: list[float], intercept: float) -> str:
    if len(labels) > 1 and len(set(slopes)) == 1 and slopes[0] != 1:
        divisor = 1 / slopes[0]
        whole = abs(divisor) > 1 and abs(divisor - round(divisor)) < 1e-5 * abs(divisor)
        scaled = f" / {round(divisor)}" if whole else f" × {slopes[0]:g}"
        labels, slopes = [f"({' + '.join(labels)}){scaled}"], [1.0]
    parts = [
        f"{'-' if slope < 0 else '+'} {f'{abs(slope):g} × ' * (abs(slope) != 1)}{label}"
        for label, slope in zip(labels, slopes, strict=True)
    ]
    parts += [f"{'-' if intercept < 0 else '+'} {abs(intercept):g}"] * bool(intercept)
    return " ".join(parts).removeprefix("+ ")


def _product(labels: list[str], powers: list[float], factor: float) -> str:
    parts = [
        f"{'/' if power < 0 else '×'} {label}{f'^{abs(power):g}' * (abs(power) != 1)}"
        for label, power in zip(labels, powers, strict=True)
    ]
    return " ".join([f"{factor:g}", *parts]).removeprefix("1 × ")
