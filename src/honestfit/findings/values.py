"""Gaps, and values that may be markers of a gap."""

import re
from collections.abc import Iterator

import numpy as np

from honestfit.arrays import Floats
from honestfit.features.layout import GAP_LEVEL
from honestfit.features.prepare import Prepared
from honestfit.phrases import as_flags, counted, listed
from honestfit.results.findings import Finding

_MARKER = re.compile(r"-?9{2,}[789]?|-[1-9]0{2,}|-[19]")  # such as 999, 9997, -200 and -1


def value_findings(table: Prepared) -> Iterator[Finding]:
    """Yield the findings on gaps and on single values."""
    yield from _gaps(table)
    yield from _markers(table)


def _gaps(table: Prepared) -> Iterator[Finding]:
    """Report the rows that were dropped, and the columns whose gaps were filled."""
    encoding, layout = table.rows.encoding, table.rows.encoding.layout
    names = [layout.number_names[j] for j in np.flatnonzero(encoding.has_gaps)]
    categories = zip(layout.category_names, layout.levels, strict=True)
    names += [name for name, levels in categories if levels[-1] == GAP_LEVEL]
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
        # Dropping the rows with gaps is offered only if it would leave most of them.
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
    target, y = table.roles.target, table.rows.y_moments
    low, high = target.to_units(np.append(y.low, y.high))
    columns.append((target.name, target.to_units(sample.y), low, high))
    markers: dict[str, dict[str, float]] = {}
    for name, values, *ends in columns:
        for end in ends:
            if _MARKER.fullmatch(text := f"{end:.12g}") and (share := _marker_share(values, end)):
                markers.setdefault(text, {})[name] = share
    for text, shares in markers.items():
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


def _marker_share(values: Floats, marker: float) -> float:
    """Return the share of values that equal `marker`, or 0 if it is likely a real value.

    A marker is repeated, in a column with several other values, and none of those is near it. A
    real -1 or -9 is common, so those count only in a column that is otherwise never negative.
    """
    is_marker = np.isclose(values, marker, rtol=1e-12, atol=0)  # a transform leaves rounding error
    count, rest = np.count_nonzero(is_marker), values[~is_marker & ~np.isnan(values)]
    if count < max(3, len(values) / 500) or len(np.unique(rest)) < (12 if marker == -1 else 4):
        return 0.0
    apart = np.abs(rest - marker).min() >= (0.5 if marker < 0 else 0.25) * abs(marker)
    return float(count / len(values)) if apart and (marker < -9 or rest.min() >= 0) else 0.0
