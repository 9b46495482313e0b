"""Gaps, and values that may be markers of a gap or slips of the keyboard."""

import re
from collections.abc import Iterator

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.encoding import GAP_LEVEL
from honestfit.phrases import counted, listed, options
from honestfit.results.findings import Finding
from honestfit.workflow.job import Job

_MARKER = re.compile(r"-?9{2,}[789]?|-[1-9]0{2,}|-[19]")


_FAR = 10  # ranges of the other values


def cell_findings(job: Job) -> Iterator[Finding]:
    yield from _gaps(job)
    yield from _markers(job)
    yield from _extremes(job)


def _gaps(job: Job) -> Iterator[Finding]:
    encoding, layout = job.rows.encoding, job.rows.encoding.layout
    names = [layout.number_names[j] for j in np.flatnonzero(encoding.has_gaps)]
    names += [
        n for n, ls in zip(layout.category_names, layout.levels, strict=True) if ls[-1] == GAP_LEVEL
    ]
    sentences = [
        f"Dropped {counted(count, 'row')} with {why}."
        for why, count in job.prepared.census.dropped.items()
        if why != "--rows"
    ]
    if names:
        sentences.append(
            f"There are gaps in {listed(names)}. Those rows are kept: a missing number becomes the "
            "mean, and a missing label is a level of its own."
        )
    if sentences:
        sample = job.rows.sample
        mostly_complete = np.isnan(sample.numbers).any(axis=0).mean() < 0.5
        for shares, levels in zip(encoding.frequencies, layout.levels, strict=True):
            mostly_complete &= levels[-1] != GAP_LEVEL or shares[-1] < 0.2
        fix = "--missing drop" if names and mostly_complete else None
        yield Finding("missing_values", " ".join(sentences), "note", tuple(names), fix=fix)


def _markers(job: Job) -> Iterator[Finding]:
    """An extreme value such as -200 or 999, repeated, and far from all the others."""
    sample, encoding = job.rows.sample, job.rows.encoding
    columns = [
        *zip(encoding.layout.number_names, sample.numbers, encoding.low, encoding.high, strict=True)
    ]
    if not job.roles.log:
        columns.append(
            (job.roles.target, sample.y, job.rows.target.low[0], job.rows.target.high[0])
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
            "alarm" if job.roles.target in shares else "warning",
            tuple(shares),
            fix=options("--na", [text]),
        )


def _pile(values: Floats, marker: float) -> float:
    count, rest = np.count_nonzero(values == marker), values[(values != marker) & ~np.isnan(values)]
    if count < max(3, len(values) / 500) or len(np.unique(rest)) < (12 if marker == -1 else 4):
        return 0.0
    apart = np.abs(rest - marker).min() >= (0.5 if marker < 0 else 0.25) * abs(marker)
    return float(count / len(values)) if apart and (marker < -9 or rest.min() >= 0) else 0.0


def _extremes(job: Job) -> Iterator[Finding]:
    """A lone cell many times further out than all the others, as a slip of the keyboard gives."""
    sample, target = job.rows.sample, job.roles.target
    if len(sample) < 20:
        return
    encoding, tally = job.rows.encoding, job.rows.target
    names, columns = [*encoding.layout.number_names, target], [*sample.numbers, sample.y]
    low, mean, high, sd = (
        np.append(getattr(encoding, name), getattr(tally, name))
        for name in ("low", "mean", "high", "sd")
    )
    # Such a cell holds most of its column's variance.
    for j in np.flatnonzero(np.maximum(high - mean, mean - low) > 0.8 * np.sqrt(job.rows.n) * sd):
        values = columns[j]
        at = int(np.argmax(np.nan_to_num(np.abs(values - mean[j]))))
        rest = np.unique(np.delete(values, at))
        rest = rest[~np.isnan(rest)]
        if len(rest) > 4 and np.abs(rest - values[at]).min() > _FAR * np.ptp(rest):
            shown = np.exp if job.roles.log and names[j] == target else float
            message = (
                f"{names[j]} is {shown(values[at]):g} in "
                f"{job.source.locate(int(sample.row[at]))}, while all other rows lie between "
                f"{shown(rest[0]):g} and {shown(rest[-1]):g}. That one cell can decide every "
                "score. Correct it if it is a mistake."
            )
            fix = options("--na", [f"{shown(values[at]):.12g}"])
            yield Finding(
                "extreme_value", message, "alarm", (names[j],), (int(sample.row[at]) + 1,), fix
            )
