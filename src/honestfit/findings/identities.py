"""A target that is a sum, a product or a ratio of its predictors, written as an equation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.features.interactions.terms import level_name
from honestfit.features.layout import Layout
from honestfit.findings.identity_search import Identity, find_identity
from honestfit.phrases import as_flags, listed
from honestfit.results.findings import Finding

_EXACT = 1e-10  # of the variance
_MOST_LEVELS_SHOWN = 4
_WIDEST, _WIDEST_FOR_PRODUCTS = 1500, 20


@dataclass(frozen=True, eq=False)
class _Terms:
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
    complete = ~np.isnan(terms.values).any(axis=0)
    if complete.sum() < 5:
        return None
    values = np.vstack([terms.values, y]).compress(complete, axis=1)
    found = find_identity(np.log(values) if in_logs else values)
    holds = found and (found.unexplained < _EXACT or _within_rounding(found, values, in_logs))
    return found if holds else None


def _logs(layout: Layout, rows: Chunk) -> _Terms:
    positive = np.flatnonzero((rows.numbers > 0).all(axis=1))
    names = [layout.number_names[j] for j in positive]
    labels = [f"log({name})" for name in names]
    return _Terms(labels, [(name,) for name in names], np.log(rows.numbers[positive]))


def _within_rounding(found: Identity, values: Floats, in_logs: bool) -> bool:
    """Say whether every row is missed by no more than rounding its numbers could explain."""
    used = values[[*found.columns, -1]]
    scaled = np.multiply.outer(10.0 ** np.arange(7), used[:, :200])
    whole = (np.abs(scaled - scaled.round()) < 1e-4).all(axis=2)
    rounding = (0.5 / 10.0 ** whole.argmax(axis=0) * whole.any(axis=0))[:, None]
    # A column of few values holds counts or codes, which were not rounded.
    rounding[:-1, 0] *= [len(np.unique(column)) > 20 for column in used[:-1]]
    allowed = np.append(np.abs(found.slopes), 1) @ (rounding / used if in_logs else rounding)
    roomy = used.shape[1] >= 20 + 2 * len(found.columns)
    return roomy and bool(
        (np.abs(found.residual) <= 1.5 * allowed + found.residual.std() / 2).all()
    )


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


def _finding(layout: Layout, target: str, terms: _Terms, found: Identity, in_logs: bool) -> Finding:
    labels = [terms.labels[j] for j in found.columns]
    exact = found.unexplained < _EXACT
    digits = 6 if found.unexplained < 1e-16 else 4 if exact else 3
    slopes = [float(f"{slope:.{digits}g}") for slope in found.slopes]
    if in_logs:
        equation = _product(
            labels, slopes, float(f"{np.exp(min(found.intercept, 700)):.{digits}g}")
        )
    else:
        sources = [terms.sources[j] for j in found.columns]
        parts = _with_levels_folded(layout, labels, slopes, sources)
        equation = _sum(list(parts), list(parts.values()), float(f"{found.intercept:.{digits}g}"))
    checked = len(found.residual)
    which = " (those without gaps)" * (checked < terms.values.shape[1])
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


def _with_levels_folded(
    layout: Layout, labels: list[str], slopes: list[float], sources: list[tuple[str, ...]]
) -> dict[str, float]:
    """Return the slopes by label, with a category's many levels as one term."""
    parts: dict[str, float] = {}
    for label, slope, source in zip(labels, slopes, sources, strict=True):
        many = source[0] in layout.category_names and sources.count(source) > _MOST_LEVELS_SHOWN
        parts |= {f"[an amount for each {source[0]}]": 1.0} if many else {label: slope}
    return parts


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
