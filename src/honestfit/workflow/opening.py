"""From the user's table and options to training rows and test rows."""

import os
from dataclasses import replace
from typing import Any

from honestfit.data.roles import Roles
from honestfit.errors import InputError
from honestfit.features.prepare import Preparation, Prepared, prepare
from honestfit.features.selection import check_products, names_subjects
from honestfit.models.linear.plan import DEFAULT_ORDER
from honestfit.options.commands import AuditOptions, LadderOptions
from honestfit.options.reading import ReadOptions
from honestfit.phrases import as_flags, counted, listed
from honestfit.runtime.files import check_outputs
from honestfit.runtime.forking import require_polars
from honestfit.tables.columns import Column
from honestfit.tables.source import Source
from honestfit.workflow.formulas.opening import on_complete_rows, with_formula_scale
from honestfit.workflow.job import Job
from honestfit.workflow.role_columns import check_roles, open_with_roles
from honestfit.workflow.target import read_target
from honestfit.workflow.test_table import with_test_table


def open_job(data: Any, target: Any, options: LadderOptions, text_suffices: bool = False) -> Job:
    """Read the table, give each column its role, and split the rows for training and testing.

    With `text_suffices`, free text is kept as a category where nothing else is left to predict
    from, since a user's estimator may be able to read it.
    """
    options = with_formula_scale(options)
    check_outputs({**vars(options), "data": data})
    reading, is_audit = ReadOptions.taken_from(options), isinstance(options, AuditOptions)
    if is_audit:
        require_polars()  # for its out-of-fold table, even where the data need none
    source, names = open_with_roles(data, target, options, reading)
    target = read_target(source, names["target"], options)
    dropped = {source.find(name, "--drop").name for name in options.drop}
    kept = {source.find(name, "--keep").name for name in options.keep}
    check_roles(source, names, dropped, kept, options)

    removed = dropped | (set(names.values()) - kept)
    time = next((c for c in source.columns if c.name == names.get("time")), None)
    if time is not None and time.name in dropped:
        time = None
    offered = tuple(column for column in source.columns if column.name not in removed)
    if not offered:
        if time is None:
            raise InputError(
                f"{source.name} has no column left to predict {target.name!r} from. Give a table "
                "with predictors, or drop fewer."
            )
        offered = (time,)
    del names["target"]
    complete = offered if options.missing == "drop" else ()
    roles = Roles(target, **names, complete=complete)  # type: ignore[arg-type]
    preparation = _preparation(options, kept, time)
    offered, prepared = _prepare(source, roles, offered, preparation, time, text_suffices)
    prepared = on_complete_rows(prepared, offered, options.formula_texts)
    _check_prepared(source, roles, prepared, options)
    if options.test is not None:
        prepared = with_test_table(prepared, options.test, reading)
    table = os.fspath(data) if isinstance(data, str | os.PathLike) else "FILE"
    return Job("audit" if is_audit else "ladder", table, options, offered, prepared)


def _preparation(options: LadderOptions, kept: set[str], time: Column | None) -> Preparation:
    """Return the settings for `prepare`. `time` is the column of --time, unless it is dropped."""
    is_audit = isinstance(options, AuditOptions)
    # Times that were given as an array are no column, so new rows would not have them.
    uses_calendar = is_audit and isinstance(options.time, str | int)
    return Preparation(
        keep=kept,
        standardize=options.standardize,
        test_share=options.test_size or 0.0,
        rows=options.rows,
        seed=options.seed,
        independent=options.independent,
        fewest_rows=5 if is_audit else 3,
        memory=options.memory_bytes,
        calendar=time.name if uses_calendar and time and time.kind == "date" else None,
    )


def _prepare(
    source: Source,
    roles: Roles,
    offered: tuple[Column, ...],
    preparation: Preparation,
    time: Column | None,
    text_suffices: bool,
) -> tuple[tuple[Column, ...], Prepared]:
    """Prepare the rows, and do so again where that shows that other predictors must be offered.

    A tick box becomes a category. If no predictor is usable, time becomes one, and then free text.
    Returns the columns that were offered in the end, with the prepared rows.
    """
    prepared = prepare(source, roles, offered, preparation)
    if ticks := prepared.ticks:
        note = "one value or a blank, so read as categories"
        offered = tuple(
            replace(c, kind="category", note=note) if c.name in ticks else c for c in offered
        )
        prepared = prepare(source, roles, offered, preparation)
    if not prepared.rows.encoding.layout.predictor_names and time:
        offered = tuple(c for c in source.columns if c in offered or c == time)
        prepared = prepare(source, roles, offered, preparation)
    if not prepared.rows.encoding.layout.names and text_suffices:
        text = {c.name for c in offered if c.kind == "category" and not names_subjects(c.name)}
        preparation = replace(preparation, keep={*preparation.keep, *text})
        prepared = prepare(source, roles, offered, preparation)
    return offered, prepared


def _check_prepared(
    source: Source, roles: Roles, prepared: Prepared, options: LadderOptions
) -> None:
    """Refuse a job that is left with no predictor, under two folds, or an empty holdout."""
    rows = prepared.rows
    if not rows.encoding.layout.names:
        removed = listed([*prepared.identifiers, *prepared.constants, *prepared.too_varied])
        taken = [name for name in (roles.group, roles.weights) if name]
        keep = (
            f"{as_flags('--keep', taken[:1])} to predict from that too" if taken else "--keep COL"
        )
        raise InputError(
            f"{source.name} has no usable predictor once columns that only name rows or never "
            f"change are removed ({removed}). Add columns that vary, or {keep}."
        )
    check_products(rows.encoding, options.order or DEFAULT_ORDER)
    if roles.group and rows.splits.divides_units(rows.sample):
        raise InputError(
            f"{roles.folds!r} puts rows of one {roles.group!r} in different folds, so no group "
            "would be new. Leave out --folds or --group."
        )
    if len(rows.folds) < 2 and roles.folds:
        raise InputError(
            f"{roles.folds!r} leaves fewer than 2 folds with rows to train on. Give each fold more."
        )
    if len(rows.folds) < 2:
        causes = {
            "time": f"{roles.time!r} has too few different times (or groups) to test on later rows",
            "groups": f"{roles.group!r} has too few groups to hold some out",
        }
        cause = causes.get(rows.splits.scheme, f"{source.name} has too few different rows")
        raise InputError(f"{cause}. Give at least 3 among the {counted(rows.n, 'training row')}.")
    if (roles.split or options.test_size) and not prepared.test_rows:
        option = f"--split {roles.split}" if roles.split else "--test-size"
        raise InputError(f"{option} leaves no usable test row. Hold out more, or leave it out.")
