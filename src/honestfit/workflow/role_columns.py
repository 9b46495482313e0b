"""Finding the columns that have a role: the target, weights, groups, time, split and folds."""

from typing import Any

from honestfit.errors import InputError
from honestfit.features.selection import names_subjects
from honestfit.options.commands import LadderOptions
from honestfit.options.declaration import flag
from honestfit.options.reading import ReadOptions
from honestfit.tables.columns import Kind
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_xy
from honestfit.tables.source import Source
from honestfit.workflow.job import ROLE_KINDS


def open_with_roles(
    data: Any, target: Any, options: LadderOptions, reading: ReadOptions
) -> tuple[Source, dict[str, str]]:
    """Open the table, and return it with the name of the column that has each role.

    A role is given as a column's name, or as an array that becomes a column.
    """
    if target is None:
        raise InputError("Name the column to predict with --target, or pass X and y.")
    names, arrays = {}, {}
    for role in ROLE_KINDS:
        value = target if role == "target" else getattr(options, role)
        if isinstance(value, str | int):
            names[role] = str(value)
        elif value is not None:
            names[role] = _target_name(data, value) if role == "target" else f"({role})"
            arrays[names[role]] = value
    kinds: dict[str, Kind] = dict.fromkeys(options.categorical, "category")
    for role, name in names.items():
        # A measurement that also marks the subject stays a number.
        measured = role == "group" and name in options.keep and not names_subjects(name)
        if role != "target" and (kind := ROLE_KINDS[role]) and not measured:
            kinds[name] = kind
    needs = Needs(kinds, frozenset(options.drop), target=names["target"])
    source = open_xy(data, arrays, reading, needs)
    return source, {role: source.find(name, flag(role)).name for role, name in names.items()}


def _target_name(X: Any, y: Any) -> str:
    """Name a target that was given as an array: by its own name, or else "y" if that is free."""
    if (name := getattr(y, "name", None)) and isinstance(name, str):
        return name
    taken = X if isinstance(X, dict) else getattr(X, "column_names", getattr(X, "columns", ()))
    return "(target)" if any(str(column).lower() == "y" for column in taken) else "y"


def check_roles(
    source: Source, names: dict[str, str], dropped: set[str], kept: set[str], options: LadderOptions
) -> None:
    """Refuse a column that is given two roles which conflict, and times that are labels."""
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
