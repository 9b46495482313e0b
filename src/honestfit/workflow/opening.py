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
from honestfit.options.declaration import flag
from honestfit.options.reading import ReadOptions
from honestfit.phrases import as_flags, counted, listed
from honestfit.runtime.files import check_outputs
from honestfit.runtime.forking import require_polars
from honestfit.tables.columns import Kind
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table, open_xy
from honestfit.tables.source import Source
from honestfit.workflow.formulas.opening import on_complete_rows, with_formula_scale
from honestfit.workflow.job import ROLE_KINDS, Job
from honestfit.workflow.target import read_target
from honestfit.workflow.test_table import with_test_table


def open_job(data: Any, target: Any, options: LadderOptions, text_suffices: bool = False) -> Job:
    """Read the table, give each column its role, and split the rows for training and testing.

    With `text_suffices`, free text is kept as a category where nothing else is left to predict
    from, since a user's estimator may be able to read it.
    """
    options = with_formula_scale(options)
    check_outputs({**vars(options), "data": data})
    reading, audits = ReadOptions.taken_from(options), isinstance(options, AuditOptions)
    if audits:
        require_polars()  # for its out-of-fold table, even where the data need none
    if target is None:
        raise InputError("Name the column to predict with --target, or pass X and y.")
    given = {"target": target} | {
        name: getattr(options, name, None) for name in list(ROLE_KINDS)[1:]
    }
    given = {role: value for role, value in given.items() if value is not None}
    source, names = _open(data, given, options, reading)
    target = read_target(source, names["target"], options)
    dropped = {source.find(name, "--drop").name for name in options.drop}
    kept = {source.find(name, "--keep").name for name in options.keep}
    _check_roles(source, names, dropped, kept, options)
    removed = dropped | (set(names.values()) - kept)
    offered = tuple(column for column in source.columns if column.name not in removed)
    # Time is a predictor only where nothing else is.
    time = names.get("time")
    time_alone = tuple(c for c in source.columns if c.name == time and time not in dropped)
    if not (offered := offered or time_alone):
        raise InputError(
            f"{source.name} has no column left to predict {names['target']!r} from. Give a table "
            "with predictors, or drop fewer."
        )
    complete = offered if options.missing == "drop" else ()
    del names["target"]
    roles = Roles(target, **names, complete=complete)  # type: ignore[arg-type]
    # Times that were given as an array are no column, so new rows would not have them.
    uses_calendar = audits and isinstance(options.time, str | int)
    preparation = Preparation(
        keep=kept,
        standardize=options.standardize,
        test_share=options.test_size or 0.0,
        rows=options.rows,
        seed=options.seed,
        independent=options.independent,
        fewest_rows=5 if audits else 3,
        memory=reading.memory_bytes,
        calendar=next((c.name for c in time_alone if c.kind == "date" and uses_calendar), None),
    )
    prepared = prepare(source, roles, offered, preparation)
    if ticks := prepared.ticks:
        note = "one value or a blank, so read as categories"
        offered = tuple(
            replace(c, kind="category", note=note) if c.name in ticks else c for c in offered
        )
        prepared = prepare(source, roles, offered, preparation)
    if not prepared.rows.encoding.layout.predictor_names and time_alone:
        offered = tuple(c for c in source.columns if c in offered or c in time_alone)
        prepared = prepare(source, roles, offered, preparation)
    if not prepared.rows.encoding.layout.names and text_suffices:
        text = {c.name for c in offered if c.kind == "category" and not names_subjects(c.name)}
        prepared = prepare(source, roles, offered, replace(preparation, keep=kept | text))
    prepared = on_complete_rows(prepared, offered, options.formula_texts)
    _check_prepared(source, roles, prepared, options)
    if options.test is not None:
        prepared = with_test_table(prepared, options.test, reading)
    table = os.fspath(data) if isinstance(data, str | os.PathLike) else "FILE"
    return Job("audit" if audits else "ladder", table, options, offered, prepared)


def _open(
    data: Any, given: dict[str, Any], options: LadderOptions, reading: ReadOptions
) -> tuple[Source, dict[str, str]]:
    """Open the table, and return it with the column's name for each role.

    A role is given as a column's name, or as an array that becomes a column.
    """
    names, arrays = {}, {}
    for role, value in given.items():
        if isinstance(value, str | int):
            names[role] = str(value)
        else:
            own = getattr(value, "name", None) if role == "target" else None
            names[role] = own if own and isinstance(own, str) else f"({role})"
            arrays[names[role]] = value
    if names["target"] == "(target)" and "y" not in map(str.lower, _header(data)):
        names["target"], arrays = "y", {"y": arrays.pop("(target)"), **arrays}
    kinds: dict[str, Kind] = dict.fromkeys(options.categorical, "category")
    for role, name in names.items():
        # A measurement that also marks the subject stays a number.
        measured = role == "group" and name in options.keep and not names_subjects(name)
        if role != "target" and (kind := ROLE_KINDS[role]) and not measured:
            kinds[name] = kind
    needs = Needs(kinds, frozenset(options.drop), target=names["target"])
    source = open_xy(data, arrays, reading, needs) if arrays else open_table(data, reading, needs)
    return source, {role: source.find(name, flag(role)).name for role, name in names.items()}


def _header(data: Any) -> list[str]:
    names = data if isinstance(data, dict) else getattr(data, "column_names", None)
    return [str(name) for name in (getattr(data, "columns", ()) if names is None else names)]


def _check_roles(
    source: Source, names: dict[str, str], dropped: set[str], kept: set[str], options: LadderOptions
) -> None:
    target = names["target"]
    categorical = {source.find(name, "--categorical").name for name in options.categorical}
    others = {flag(role): {name} for role, name in names.items() if role != "target"}
    others |= {"--drop": dropped, "--keep": kept, "--categorical": categorical}
    for option, columns in others.items():
        if target in columns:
            raise InputError(f"{target!r} is the target, so it cannot also be given to {option}.")
    if both := sorted(dropped & kept):
        raise InputError(f"{both[0]!r} is given to both --drop and --keep. Choose one.")
    if "time" in names and names["time"] == names.get("group"):
        raise InputError(
            f"{names['time']!r} is given to both --group and --time. Leave out --group: rows of "
            "one time already stay together."
        )
    if "time" in names and source.find(names["time"], "--time").kind == "category":
        raise InputError(
            f"--time needs numbers or dates, but {names['time']!r} is read as labels. Give a "
            "column of dates such as 2026-03-31, or of numbers."
        )


def _check_prepared(
    source: Source, roles: Roles, prepared: Prepared, options: LadderOptions
) -> None:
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
