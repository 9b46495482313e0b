"""What a call's formulas decide before anything is fitted: the target's scale, and the rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from honestfit.data.target import SCALES
from honestfit.errors import InputError
from honestfit.features.formula.syntax import Call, Name, Node
from honestfit.features.formula.terms import Formula, parse_formula, split_formula
from honestfit.features.layout import Layout
from honestfit.features.prepare import Prepared, prepare
from honestfit.options.commands import LadderOptions
from honestfit.phrases import as_flags
from honestfit.tables.columns import Column

# What these names mean in a table that has no such column.
_CONSTANTS: dict[str, Node] = {"T": True, "F": False, "True": True, "False": False, "pi": math.pi}


def with_formula_scale(options: LadderOptions) -> LadderOptions:
    """Return the options with the transform that `log(y) ~ ...` asks for, so that all share it."""
    if not options.formula:
        if options.add or options.family != "gaussian":
            flag = "--add" if options.add else "--family"
            raise InputError(f'{flag} applies to a formula. Give one, as in --formula "y ~ x + z".')
        return options
    for terms in options.add:
        if "~" in terms or not terms.strip(" +"):
            raise InputError(f'--add takes only terms, as in --add "x + x:z", not {terms!r}.')
    responses = (_response(text) for text in options.formula)
    scales: set[Any] = {scale for name, scale in responses if name is not None}
    if options.transform:
        scales = (scales - {None}) | {options.transform}
    if len(scales) > 1:
        raise InputError(
            "The formulas and --transform put the target on different scales, whose R² cannot be "
            "compared. Use one scale in each call."
        )
    transform = scales.pop() if scales else None
    if transform and options.family != "gaussian":
        raise InputError(
            f"--family {options.family} has its own link, so the target must stay as it is. Leave "
            f"out the {transform}."
        )
    return options if transform == options.transform else replace(options, transform=transform)


def _response(text: str) -> tuple[str | None, str | None]:
    """Return the column before the ~ and its transform, or None for what is not there."""
    match split_formula(text)[0]:
        case None:
            return None, None
        case Name(name) | Call("factor" | "as.factor", (Name(name),), ()):
            return name, None
        case Call("log", (Call("+", (Name(name), 1.0) | (1.0, Name(name))),), ()):
            return name, "log1p"
        case Call(function, (Name(name),), ()) if function in SCALES[1:]:
            return name, function
        case Call("cbind"):
            remedy = "Use the share of successes as the target, and the trials as --weights."
        case _:
            remedy = f"Use the target, or its {' or '.join(SCALES[1:])}, or make a new column."
    raise InputError(f"The formula {text!r} has an unsupported expression before the ~. {remedy}")


def parse_formulas(prepared: Prepared, texts: Sequence[str]) -> dict[str, Formula]:
    """Expand each formula over the table's predictors, keyed by its text."""
    source, target = prepared.source, prepared.roles.target.name
    layout = prepared.rows.encoding.layout
    columns = {column.name for column in source.columns}
    constants = {name: value for name, value in _CONSTANTS.items() if name not in columns}

    def spell(typed: str) -> str:
        return source.find(typed, "--formula").name

    for text in texts:
        response = _response(text)[0]
        if response is not None and response.strip().casefold() != target.strip().casefold():
            raise InputError(
                f"The formula {text!r} predicts {response!r}, but the target is {target!r}. Put "
                "the target before the ~."
            )
    formulas = {text: parse_formula(text, layout.direct_names, spell, constants) for text in texts}
    # Only the columns that remain are checked, since `. - id` removes one that is no predictor.
    for formula in formulas.values():
        for name in formula.columns:
            _check_is_predictor(name, target, layout)
    return formulas


def _check_is_predictor(name: str, target: str, layout: Layout) -> None:
    if name == target:
        raise InputError(f"A formula cannot predict {name!r} from itself. Remove it after the ~.")
    if name not in layout.predictor_names:
        raise InputError(
            f"A formula uses {name!r}, which is not among the predictors. Add "
            f"{as_flags('--keep', [name])}, and do not --drop it."
        )
    if name in layout.indirect:
        raise InputError(
            f"{name!r} has too many levels for a formula. Leave it out, or give it to --group "
            "if it names people or sites."
        )


def on_complete_rows(prepared: Prepared, offered: Sequence[Column], texts: list[str]) -> Prepared:
    """Drop the rows that have a gap in any column of the formulas, for every model alike.

    Filling a confounder's gaps would leave part of it unadjusted, and give false effects small
    p-values. A column with one label and blanks is a tick box, so its blanks stay a level.
    """
    if not texts:
        return prepared
    encoding, roles, preparation = prepared.rows.encoding, prepared.roles, prepared.preparation
    layout, with_gaps = encoding.layout, encoding.names_with_gaps
    levels = zip(layout.category_names, layout.levels, strict=True)
    tick_boxes = {name for name, own in levels if name in with_gaps and len(own) == 2}
    used = {name for each in parse_formulas(prepared, texts).values() for name in each.columns}
    needed = used - tick_boxes
    complete = tuple(c for c in offered if c.name in needed or c in roles.complete)
    roles = replace(roles, complete=complete)
    # The encoding has seen only the training rows, so it cannot vouch for any others.
    if not needed & with_gaps and not prepared.test_rows and preparation.rows is None:
        return replace(prepared, roles=roles)
    keep = {*preparation.keep, *used}
    again = prepare(prepared.source, roles, offered, replace(preparation, keep=keep))
    # Relatives are searched for only once, so what the first search found is carried over.
    return replace(again, relatives_across_folds=prepared.relatives_across_folds)
