"""Deciding how a job reads its target: as numbers, or as two levels."""

from honestfit.data.levels import two_levels
from honestfit.data.metric import Metric
from honestfit.data.target import Target
from honestfit.errors import InputError
from honestfit.features.rows import Rows
from honestfit.options.commands import AuditOptions, LadderOptions
from honestfit.tables.source import Source


def read_target(source: Source, name: str, options: LadderOptions) -> Target:
    """Return the target, with its two levels if it has just two.

    Two numbers stay numbers under a transform, and in a job that only fits least squares, unless
    the options ask for a probability.
    """
    column = source.find(name, "--target")
    positive = None if options.positive is None else str(options.positive)
    asked = positive is not None or getattr(options, "family", None) == "binomial"
    predicts_probability = isinstance(options, AuditOptions) and not options.transform
    levels: tuple[str, ...] = ()
    if asked or column.kind == "category" or (column.kind == "number" and predicts_probability):
        levels = two_levels(source, column, positive)
    if levels and options.transform:
        raise InputError(
            f"{name!r} is read as two levels, which have no {options.transform}. Drop --transform."
        )
    return Target(name, options.transform or "original", levels=levels)


def check_domain(rows: Rows, metric: Metric) -> None:
    """Refuse a target that has values for which the metric is undefined."""
    if rows.target.to_units(rows.y_moments.low)[0] < metric.lowest_target:
        raise InputError(
            f"--metric {metric.name} needs {rows.target.name!r} to be {metric.lowest_target:g} or "
            "more. Choose another."
        )
