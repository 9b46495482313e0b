"""Gaps, and values that may be markers of a gap or slips of the keyboard."""

import re
from collections.abc import Iterator

import numpy as np

from honestfit.arrays import Floats
from honestfit.features.layout import GAP_LEVEL
from honestfit.features.prepare import Prepared
from honestfit.phrases import as_flags, counted, listed
from honestfit.results.findings import Finding

_MARKER = re.compile(r"-?9{2,}[789]?|-[1-9]0{2,}|-[19]")


_FAR = 10  # ranges of the other values


def cell_findings(table: Prepared) -> Iterator[Finding]:
    yield from _gaps(table)
    yield from _markers(table)
    yield from _extremes(table)


def _gaps(table: Prepared) -> Iterator[Finding]:
    encoding, layout = table.rows.encoding, table.rows.encoding.layout
    names = [layout.number_names[j] for j in np.flatnonzero(encoding.has_gaps)]
    names += [
        n for n, ls in zip(layout.category_names, layout.levels, strict=True) if ls[-1] == GAP_LEVEL
    ]
    sentences = [
        f"Dropped {counted(count, 'row')} with {why}."
        for why, count in table.census.dropped.items()
        if why != "--rows"
    ]
    if names:
        sentences.append(
            f"There are gaps in {listed(names)}. Those rows are kept: a missing number becomes the "
            "mean, and a missing label is a level of its own."
        )
    if sentences:
        sample = table.rows.sample
        mostly_complete = np.isnan(sample.numbers).any(axis=0).mean() < 0.5
        for shares, levels in zip(encoding.frequencies, layout.levels, strict=True):
            mostly_complete &= levels[-1] != GAP_LEVEL or shares[-1] < 0.2
        fix = "--missing drop" if names and mostly_complete else None
        yield Finding("missing_values", " ".join(sentences), "note", tuple(names), fix=fix)


def _markers(table: Prepared) -> Iterator[Finding]:
    """Find an extreme value such as -200 or 999 that is repeated, and far from all the others."""
    sample, encoding = table.rows.sample, table.rows.encoding
    columns = [
        *zip(encoding.layout.number_names, sample.numbers, encoding.low, encoding.high, strict=True)
    ]
    if not table.roles.target.is_logged:
        columns.append(
            (
                table.roles.target.name,
                sample.y,
                table.rows.y_moments.low[0],
                table.rows.y_moments.high[0],
            )
        )
    piles: dict[str, dict[str, float]] = {}
    for name, values, *ends in columns:
        for end in ends:
            if _MARKER.fullmatch(text := f"{end:.12g}") and (share := _pile(values, end)):
                piles.setdefault(text, {})[name] = share
    for text, shares in piles.items():
        message = (
            f"The value {text} fills up to {max(shares.values()):.1%} of {listed(list(shares))}, "
            "far from every other value. If it means missing, declare it: it is being fitted as a "
            "number."
        )
        yield Finding(
            "missing_marker",
            message,
            "alarm" if table.roles.target.name in shares else "warning",
            tuple(shares),
            fix=_marker_fix(table, text, list(shares)),
        )


def _marker_fix(table: Prepared, marker: str, columns: list[str]) -> str:
    """Declare the marker column by column, unless many share it and no other could hold it."""
    encoding, target, value = table.rows.encoding, table.roles.target, float(marker)
    layout, y = encoding.layout, table.rows.y_moments
    ranges = [
        *zip(layout.number_names, encoding.low, encoding.high, strict=True),
        (target.name, target.to_units(y.low)[0], target.to_units(y.high)[0]),
    ]
    elsewhere = any(low <= value <= high for name, low, high in ranges if name not in columns)
    is_level = any(marker in levels for levels in layout.levels)
    has_roles = table.roles.group or table.roles.time or table.roles.weights
    if len(columns) > 3 and not (elsewhere or is_level or has_roles):
        return as_flags("--na", [marker])
    return as_flags("--na", [f"{name}={marker}" for name in columns])


def _pile(values: Floats, marker: float) -> float:
    """Return the share of values that equal `marker`, or 0 if it does not look like a code for a
    gap.
    """
    count, rest = np.count_nonzero(values == marker), values[(values != marker) & ~np.isnan(values)]
    if count < max(3, len(values) / 500) or len(np.unique(rest)) < (12 if marker == -1 else 4):
        return 0.0
    apart = np.abs(rest - marker).min() >= (0.5 if marker < 0 else 0.25) * abs(marker)
    return float(count / len(values)) if apart and (marker < -9 or rest.min() >= 0) else 0.0


def _extremes(table: Prepared) -> Iterator[Finding]:
    """Find a lone value many times further out than all the others, as a typing slip gives."""
    sample, target = table.rows.sample, table.roles.target.name
    if len(sample) < 20:
        return
    encoding, moments = table.rows.encoding, table.rows.y_moments
    names, columns = [*encoding.layout.number_names, target], [*sample.numbers, sample.y]
    low, mean, high, sd = (
        np.append(getattr(encoding, name), getattr(moments, name))
        for name in ("low", "mean", "high", "sd")
    )
    # Such a cell holds most of its column's variance.
    for j in np.flatnonzero(np.maximum(high - mean, mean - low) > 0.8 * np.sqrt(table.rows.n) * sd):
        values = columns[j]
        at = int(np.argmax(np.nan_to_num(np.abs(values - mean[j]))))
        rest = np.unique(np.delete(values, at))
        rest = rest[~np.isnan(rest)]
        if len(rest) > 4 and np.abs(rest - values[at]).min() > _FAR * np.ptp(rest):
            shown = table.roles.target.to_units if names[j] == target else np.asarray
            message = (
                f"{names[j]} is {shown(values[at]):g} in "
                f"{table.source.locate(int(sample.row[at]))}, while all other rows lie between "
                f"{shown(rest[0]):g} and {shown(rest[-1]):g}. That one cell can decide every "
                "score. Correct it if it is a mistake."
            )
            fix = as_flags("--na", [f"{names[j]}={shown(values[at]):.12g}"])
            yield Finding(
                "extreme_value", message, "alarm", (names[j],), (int(sample.row[at]) + 1,), fix
            )
