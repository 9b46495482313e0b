"""Columns that were removed, or that may not mean what they were read as."""

import re
from collections.abc import Iterator

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.encoding import GAP_LEVEL
from honestfit.phrases import counted, listed, options
from honestfit.results.findings import Finding
from honestfit.workflow.job import Job
from honestfit.workflow.rungs import Climb

_NAMED_LIKE_TIME = re.compile(
    r"(?i)(^|[\W_])(date|time|timestamp|datetime|year|period|week)($|[\W_])"
)
_NAMED_LIKE_A_CODE = re.compile(
    r"(?i:(^|[\W_])(id|code|zip|zipcode|type|category))$|[a-z](Id|ID|Code)$"
)
_MARKER = re.compile(r"-?9{2,}[789]?|-[1-9]0{2,}|-[19]")
_MOST_CODES = 30
_FAR = 10  # ranges of the other values


def column_findings(job: Job, ladder: Climb) -> Iterator[Finding]:
    yield from _removed(job)
    yield from _sorted_columns(job)
    yield from _gaps(job)
    yield from _markers(job)
    yield from _extremes(job)
    yield from _many_levels(job)
    yield from _codes(job, ladder)


def _removed(job: Job) -> Iterator[Finding]:
    if names := job.prepared.identifiers:
        message = f"Removed {listed(names)}: a different value in every row marks an identifier."
        yield Finding("id_column", message, "note", names, fix=options("--keep", names))
    if names := job.prepared.constants:
        message = f"Removed {listed(names)}: the same value in every training row predicts nothing."
        yield Finding("constant_column", message, "note", names)


def _sorted_columns(job: Job) -> Iterator[Finding]:
    sample, layout = job.rows.sample, job.rows.encoding.layout
    steps = np.diff(sample.numbers, axis=1)
    rises, falls = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
    # A few steps back allow for a file sorted by time within each site.
    ordered = (np.minimum(rises, falls) <= 0.1 * (rises + falls)) & (rises + falls >= 4)
    times = []
    for j in np.flatnonzero(ordered):
        name, is_date = layout.number_names[j], layout.kinds[layout.numeric[j]] == "date"
        if is_date or _NAMED_LIKE_TIME.search(name):
            times.append((not is_date, name))
        elif (
            len(sample) >= 20 and len(layout.names) > 1 and (steps[j] == np.diff(sample.row)).all()
        ):
            message = (
                f"{name} counts the rows, so it can only reflect how the file was sorted. Drop it, "
                "or give it to --time if the rows are in time order."
            )
            if name not in (job.roles.time, *job.recipe.keep):
                yield Finding(
                    "id_column", message, "warning", (name,), fix=options("--drop", [name])
                )
    if times and job.roles.time is None:
        doubtful, name = min(times)
        message = (
            f"The rows are in order of {name}, but they are held out at random, so every "
            "prediction has seen the future. To predict later rows, test on later rows."
        )
        severity = "warning" if doubtful else "alarm"
        yield Finding("time_order", message, severity, (name,), fix=options("--time", [name]))  # type: ignore[arg-type]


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


def _many_levels(job: Job) -> Iterator[Finding]:
    layout = job.rows.encoding.layout
    for name, levels in zip(layout.category_names, layout.levels, strict=True):
        if len(levels) > max(20, job.rows.n / 4):
            message = (
                f"{name} has {len(levels):,} levels in {job.rows.n:,} rows, too few rows each to "
                "estimate without shrinkage. Drop it, or give it to --group if it names people or "
                "sites."
            )
            yield Finding("many_levels", message, "warning", (name,), fix=options("--drop", [name]))


def _codes(job: Job, ladder: Climb) -> Iterator[Finding]:
    """Whole numbers with few values, whose level means explain what a straight line did not."""
    rows, residual = ladder.training.rows(), ladder.training.errors(0)
    layout, total = job.rows.encoding.layout, float(residual @ residual)
    noisy = total > 1e-12 * len(rows) * job.rows.y_sd**2
    names = []
    for j in np.flatnonzero(
        (np.isnan(rows.numbers) | (rows.numbers == rows.numbers.round())).all(axis=1)
    ):
        name = layout.number_names[j]
        _, level, counts = np.unique(rows.numbers[j], return_inverse=True, return_counts=True)
        if layout.kinds[layout.numeric[j]] == "date" or not 2 < len(counts) <= len(rows) / 4:
            continue
        means = np.bincount(level, residual) / np.sqrt(counts)
        if len(counts) > 5:  # a smooth bend is a curve, not a code
            bends = np.vander(np.linspace(-1, 1, len(counts)), 4) * np.sqrt(counts)[:, None]
            means -= bends @ np.linalg.lstsq(bends, means)[0]
        share = means @ means / total if noisy else 0
        extra = len(counts) - 2
        by_chance = (extra + 4 * np.sqrt(2 * extra) + 10) / len(rows)
        jumps = len(counts) <= _MOST_CODES and share > max(0.03, by_chance)
        if (jumps or _NAMED_LIKE_A_CODE.search(name)) and not _NAMED_LIKE_TIME.search(name):
            names.append(name)
    if names:
        message = (
            f"{listed(names)} may be codes rather than amounts: whole numbers with few values, "
            "which a straight line does not suit. If so, read them as categories."
        )
        fix = options("--categorical", names)
        yield Finding("maybe_categorical", message, "note", tuple(names), fix=fix)
