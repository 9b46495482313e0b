"""How a result describes its job: the rows, the columns and the command."""

import shlex

from honestfit.results.ladder import ColumnReading, RowCounts, Run
from honestfit.results.relatives import RelatedRows
from honestfit.version import __version__
from honestfit.workflow.gaps import count_gaps
from honestfit.workflow.job import ROLE_KINDS, Job


def row_counts(job: Job) -> RowCounts:
    """Count the rows that were read, used and dropped."""
    train, test, dropped = job.rows.n, job.prepared.test_rows, job.prepared.census.dropped
    used = train + test
    return RowCounts(used + dropped.total(), used, train, test, dict(dropped))


def column_readings(job: Job) -> tuple[ColumnReading, ...]:
    """Say how each column was read, and what part it plays."""
    layout = job.rows.encoding.layout
    levels = dict(zip(layout.category_names, map(len, layout.levels), strict=True))
    role = dict.fromkeys(layout.predictor_names, "predictor")
    role |= dict.fromkeys(job.prepared.identifiers, "identifier")
    role |= dict.fromkeys(job.prepared.constants, "constant")
    given = {getattr(job.roles, name): name for name in ROLE_KINDS if name != "target"}
    role = {job.roles.target.name: "target"} | given | role
    # An offered column may have been given another kind than the reader found.
    columns = {column.name: column for column in (*job.source.columns, *job.offered)}
    gaps = count_gaps(job.prepared, job.offered)
    return tuple(
        ColumnReading(
            name,
            column.kind,
            role.get(name, "dropped"),
            levels.get(name),
            column.note,
            gaps.get(name),
        )
        for name, column in columns.items()
    )


def _related_rows(job: Job) -> RelatedRows | None:
    """Describe the related rows that were held out together, if any were."""
    if (relatives := job.roles.relatives) is None:
        return None
    groups = job.prepared.census.groups
    sets = None if groups is None else len(groups.keys)
    return RelatedRows(relatives.kinship, sets, relatives.rule.names)


def describe_run(job: Job, plan: list[str], left_out: list[str]) -> Run:
    """Describe the job, with the command that would repeat it."""
    options, roles = job.options, job.roles
    command = ["honestfit", job.command, job.table, "--target", roles.target.name]
    holdout = None
    if options.test is not None or roles.split:
        holdout = "split column" if roles.split else "test file"
    elif options.test_size:
        holdout = "latest" if roles.time else "random"
    return Run(
        table=job.source.name,
        target=roles.target.name,
        command=shlex.join([*command, *options.as_flags()]),
        seed=options.seed,
        scale=roles.target.scale,
        levels=roles.target.levels,
        scheme=job.rows.splits.scheme,
        holdout=holdout,
        group=roles.group,
        time=roles.time,
        folds=roles.folds,
        relatives=_related_rows(job),
        weights=roles.weights,
        standardize=options.standardize,
        n_folds=len(job.rows.folds),
        complete_in=tuple(column.name for column in roles.complete),
        version=__version__,
        plan=tuple(plan),
        left_out=tuple(left_out),
        reading=job.source.notes,
    )
