"""From a term's arithmetic, as typed, to an expression that can be evaluated on any rows."""

import numpy as np

from honestfit.errors import InputError
from honestfit.features.formula import calls
from honestfit.features.formula.expressions import FUNCTIONS
from honestfit.features.formula.summaries import Summaries
from honestfit.features.formula.syntax import Call, Name, Node, deparse, spell_number
from honestfit.features.rows import Rows
from honestfit.phrases import listed


def bind(node: Node, rows: Rows, label: str) -> Node:
    """Check every function and column, and replace each summary, such as mean(x), by its value."""
    categories = rows.encoding.layout.category_names
    match node:
        case Name(name) if name in categories:
            raise InputError(
                f"{label} needs numbers, but {name!r} holds labels. Use it plainly, or compare it "
                f'with a label, as in I({name} == "a").'
            )
        case Name() | float() | bool():
            return node
        case Call("(" | "I" | "offset", (inside,), ()):
            return bind(inside, rows, label)
        case Call("==" | "!=" | "%in%", (Name(name), other)) if name in categories:
            among = Call("%in%", (Name(name), *_labels(rows, name, other)))
            return Call("!", (among,)) if node.function == "!=" else among
        case Call("%in%", (inside, others)) if values := calls.numbers(others):
            return _equals_any(bind(inside, rows, label), values)
        case Call("mean" | "sd" | "median" | "min" | "max", (inside,), keywords):
            if set(dict(keywords)) <= {"na.rm"}:
                return _summary(node.function, Summaries(rows, bind(inside, rows, label), label))
        case Call("scale"):
            return _scaled(node, rows, label)
        case Call("log", (inside,), (("base", base),)):
            return bind(Call("log", (inside, base)), rows, label)
        case Call("is.na"):
            raise InputError(
                f"{label} cannot be fitted, because formulas use only complete rows. Fill the gaps "
                "in the table, and mark them in a column of their own."
            )
        case Call(function, arguments, ()) if (function, len(arguments)) in FUNCTIONS:
            return Call(function, tuple(bind(each, rows, label) for each in arguments))
    raise calls.not_allowed(node)


def as_label(value: float | str) -> str:
    """Return a constant as the name that its level would have."""
    if isinstance(value, bool):
        return deparse(value)
    return value if isinstance(value, str) else spell_number(value)


def unknown_level(label: str, owner: str, levels: tuple[str, ...]) -> InputError:
    known = listed([repr(level) for level in levels if level])
    return InputError(f"{owner} has no level {label!r} in the rows used. Choose from {known}.")


def _equals_any(x: Node, values: list[float]) -> Node:
    """Return x == a | x == b | ... as a balanced tree, which stays shallow for a long list."""
    if len(values) == 1:
        return Call("==", (x, values[0]))
    half = len(values) // 2
    return Call("|", (_equals_any(x, values[:half]), _equals_any(x, values[half:])))


def _labels(rows: Rows, column: str, node: Node) -> list[str]:
    """Return the labels that `node` lists, refusing any that is not a level of the column."""
    levels = rows.encoding.layout.levels_of(column)
    labels = [as_label(value) for value in calls.constants(node)]
    for label in labels:
        if label not in levels:
            raise unknown_level(label, repr(column), levels)
    return labels


def _summary(function: str, summaries: Summaries) -> float:
    if function == "median":
        return float(summaries.quantiles(np.array([0.5]))[0])
    moments = summaries.moments
    by_name = {"mean": moments.mean, "sd": moments.sd, "min": moments.low, "max": moments.high}
    return float(by_name[function][0])


def _scaled(call: Call, rows: Rows, label: str) -> Node:
    """Return R's `scale`: x less its mean, over the root mean square of what is left."""
    given = calls.matched(call, "x", "center", "scale")
    x = bind(given["x"], rows, label)
    moments = Summaries(rows, x, label).moments
    mean = float(moments.mean[0])
    centre, size = given.get("center", True), given.get("scale", True)
    centre = mean if centre is True else calls.numbers(centre)[0]
    if size is True:
        squares = moments.squares[0] + rows.n * (mean - centre) ** 2
        size = float(np.sqrt(squares / (rows.n - 1)))
    elif size is False:
        size = 1.0
    return Call("/", (Call("-", (x, centre)), bind(size, rows, label)))
