"""From the user's table and options to training rows and test rows."""

import os
from dataclasses import replace
from typing import Any

from honestfit.design.predictors import check_products, names_subjects
from honestfit.design.prepare import Prepared, Recipe, prepare
from honestfit.design.rows import Reader, Stream
from honestfit.errors import InputError
from honestfit.models.plan import DEFAULT_ORDER
from honestfit.phrases import counted, listed, options
from honestfit.splits.census import take_census
from honestfit.splits.deals import TEST
from honestfit.splits.roles import Roles
from honestfit.tables.columns import Column, Kind
from honestfit.tables.opening import open_table, open_xy
from honestfit.tables.options import Needs, ReadOptions
from honestfit.tables.source import Source
from honestfit.workflow.job import ROLE_KINDS, Job
from honestfit.workflow.settings import Settings, flag


def open_job(command: str, data: Any, target: Any, settings: Settings, reading: ReadOptions) -> Job:
    if target is None:
        raise InputError("Name the column to predict with --target, or pass X and y.")
    given = {"target": target} | {
        name: getattr(settings, name, None) for name in list(ROLE_KINDS)[1:]
    }
    source, names = _open(
        data, {k: v for k, v in given.items() if v is not None}, settings, reading
    )
    dropped = {source.find(name, "--drop").name for name in settings.drop}
    kept = {source.find(name, "--keep").name for name in settings.keep}
    _check_roles(source, names, dropped, kept, settings)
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
    complete = offered if settings.missing == "drop" else ()
    roles = Roles(**names, log=settings.transform == "log", complete=complete)  # type: ignore[arg-type]
    recipe = Recipe(
        keep=kept,
        standardize=settings.standardize,
        test_share=settings.test_size or 0.0,
        rows=settings.rows,
        seed=settings.seed,
        fewest_rows=5 if command == "audit" else 3,
        memory=reading.memory,
    )
    prepared = prepare(source, roles, offered, recipe)
    if ticks := prepared.ticks:
        note = "one value or a blank, so read as categories"
        offered = tuple(
            replace(c, kind="category", note=note) if c.name in ticks else c for c in offered
        )
        prepared = prepare(source, roles, offered, recipe)
    if not prepared.train.encoding.layout.names and time_alone:
        offered = tuple(c for c in source.columns if c in offered or c in time_alone)
        prepared = prepare(source, roles, offered, recipe)
    _check_prepared(source, roles, prepared, settings)
    if settings.test is not None:
        prepared = _with_test_table(prepared, roles, settings.test, reading)
    table = os.fspath(data) if isinstance(data, str | os.PathLike) else "FILE"
    return Job(command, table, settings, reading, source, roles, offered, recipe, prepared)


def _open(
    data: Any, given: dict[str, Any], settings: Settings, reading: ReadOptions
) -> tuple[Source, dict[str, str]]:
    """Each role is a column's name, or an array that becomes a column."""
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
    kinds: dict[str, Kind] = dict.fromkeys(settings.categorical, "category")
    for role, name in names.items():
        # A measurement that also marks the subject stays a number.
        measured = role == "group" and name in settings.keep and not names_subjects(name)
        if (kind := ROLE_KINDS[role]) and not measured:
            kinds[name] = kind
    needs = Needs(kinds, frozenset(settings.drop))
    source = open_xy(data, arrays, reading, needs) if arrays else open_table(data, reading, needs)
    return source, {role: source.find(name, flag(role)).name for role, name in names.items()}


def _header(data: Any) -> list[str]:
    names = data if isinstance(data, dict) else getattr(data, "column_names", None)
    return [str(name) for name in (getattr(data, "columns", ()) if names is None else names)]


def _check_roles(
    source: Source, names: dict[str, str], dropped: set[str], kept: set[str], settings: Settings
) -> None:
    target = names["target"]
    categorical = {source.find(name, "--categorical").name for name in settings.categorical}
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


def _check_prepared(source: Source, roles: Roles, prepared: Prepared, settings: Settings) -> None:
    rows = prepared.train
    if not rows.encoding.layout.names:
        removed = listed([*prepared.identifiers, *prepared.constants])
        taken = [name for name in (roles.group, roles.weights) if name]
        keep = f"{options('--keep', taken[:1])} to predict from that too" if taken else "--keep COL"
        raise InputError(
            f"{source.name} has no usable predictor once columns that only name rows or never "
            f"change are removed ({removed}). Add columns that vary, or {keep}."
        )
    check_products(rows.encoding, settings.order or DEFAULT_ORDER)
    if len(rows.folds) < 2:
        causes = {
            "time": f"{roles.time!r} has too few different times (or groups) to test on later rows",
            "groups": f"{roles.group!r} has too few groups to hold some out",
        }
        cause = causes.get(rows.splits.scheme, f"{source.name} has too few different rows")
        raise InputError(f"{cause}. Give at least 3 among the {counted(rows.n, 'training row')}.")
    if (roles.split or settings.test_size) and not prepared.test_rows:
        option = f"--split {roles.split}" if roles.split else "--test-size"
        raise InputError(f"{option} leaves no usable test row. Hold out more, or leave it out.")
    if settings.metric == "rmsle" and not roles.log and rows.target.low[0] < 0:
        raise InputError(f"--metric rmsle needs {roles.target!r} to be 0 or more. Choose another.")


def _with_test_table(prepared: Prepared, roles: Roles, test: Any, reading: ReadOptions) -> Prepared:
    layout = prepared.train.encoding.layout
    kinds = layout.needs
    for role in ("target", "weights", "group"):
        if name := getattr(roles, role):
            kinds.setdefault(name, ROLE_KINDS[role] or "number")
    needs = Needs(kinds, only_kinds=True)
    if isinstance(test, tuple):
        source = open_xy(test[0], {roles.target: test[1]}, reading, needs)
    else:
        source = open_table(test, reading, needs)

    def spelled(name: str | None) -> str | None:
        try:
            return None if name is None else source.find(name, "--test").name
        except InputError:
            return None

    layout, target = layout.as_named_in(source), spelled(roles.target)
    complete = tuple(map(Column, layout.names, layout.kinds)) if roles.complete else ()
    if target is not None:
        own = Roles(
            target, spelled(roles.weights), spelled(roles.group), log=roles.log, complete=complete
        )
        census = take_census(source, own)
        if not census.pool and set(census.dropped) - {"no target"}:
            causes = listed([f"{n:,} with {why}" for why, n in census.dropped.items()])
            raise InputError(f"{source.name} has no row left to test on: {causes}. Fill them in.")
    if target is None or not census.pool:
        raise InputError(
            f"{source.name} has no {roles.target!r} to score against. To predict its rows, save a "
            "model with `honestfit audit --save MODEL` and run `honestfit predict MODEL FILE`."
        )
    dropped = prepared.census.dropped + census.dropped
    return replace(
        prepared,
        test=Stream(source, Reader(own, layout, None, (TEST,))),
        test_rows=census.pool,
        census=replace(prepared.census, dropped=dropped),
    )
