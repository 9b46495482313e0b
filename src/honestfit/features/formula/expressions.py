"""Arithmetic and comparisons on columns, by a fixed list of functions.

An expression is a tree of `syntax` nodes that holds only these functions, numbers and the names of
numeric columns. The one exception is `%in%`, which compares a column of labels with some labels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.arrays import LARGEST_NUMBER, Floats, Ints
from honestfit.data.chunk import Chunk, Inputs
from honestfit.errors import InputError
from honestfit.features.encoding import Encoding
from honestfit.features.formula.syntax import Call, Name, Node, columns_in
from honestfit.state import State, StateDict, require

# Each is keyed by its name and its number of arguments. True and false are 1 and 0.
LOGICAL_FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("<", 2): np.less,
    ("<=", 2): np.less_equal,
    (">", 2): np.greater,
    (">=", 2): np.greater_equal,
    ("==", 2): np.equal,
    ("!=", 2): np.not_equal,
    ("&", 2): np.logical_and,
    ("|", 2): np.logical_or,
    ("!", 1): np.logical_not,
}
FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    **LOGICAL_FUNCTIONS,
    ("+", 1): np.positive,
    ("-", 1): np.negative,
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("^", 2): np.power,
    ("%%", 2): np.mod,
    ("%/%", 2): np.floor_divide,
    ("abs", 1): np.abs,
    ("as.integer", 1): np.trunc,
    ("as.numeric", 1): np.positive,
    ("asinh", 1): np.arcsinh,
    ("ceiling", 1): np.ceil,
    ("cos", 1): np.cos,
    ("exp", 1): np.exp,
    ("floor", 1): np.floor,
    ("ifelse", 3): np.where,
    ("log", 1): np.log,
    ("log", 2): lambda x, base: np.log(x) / np.log(base),
    ("log10", 1): np.log10,
    ("log1p", 1): np.log1p,
    ("log2", 1): np.log2,
    ("pmax", 2): np.maximum,
    ("pmin", 2): np.minimum,
    ("round", 1): np.round,
    ("sin", 1): np.sin,
    ("sqrt", 1): np.sqrt,
}


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Evaluates expressions on some rows. A gap in a new row counts as the training mean.

    A `strict` one refuses a row on which an expression is undefined, as the user's rows need. The
    other kind treats that row as all gaps, because explanations mix the columns of several rows,
    and may so make up one on which log(end - start) is undefined.
    """

    encoding: Encoding
    inputs: Inputs
    strict: bool = True

    def values(self, expression: Node, label: str, power: int = 1) -> Floats:
        """Return the expression's value in each row. `label` names the term in any error.

        A value also counts as undefined if it would be too large once raised to `power`.
        """
        limit = LARGEST_NUMBER ** (1 / power)
        with np.errstate(all="ignore"):
            values = np.broadcast_to(self._evaluate(expression), len(self.inputs))
        usable = np.abs(values) < limit
        if usable.all():
            return values
        if self.strict:
            raise self._undefined(expression, label, int(np.argmin(usable)))
        with np.errstate(all="ignore"):
            typical = Evaluator(self.encoding, rows_of_gaps(self.encoding, 1))._evaluate(expression)
        return np.where(usable, values, np.where(np.abs(typical) < limit, typical, 0.0))

    def column(self, name: str) -> Floats:
        """Return a column as it was read: numbers with NaN for a gap, or the codes of labels."""
        return np.asarray(self._by_name[name], np.float64)

    def codes(self, name: str) -> Ints | None:
        """Return a column's codes of labels, or None if it holds numbers."""
        values = self._by_name[name]
        return values if values.dtype.kind == "i" else None

    @cached_property
    def _by_name(self) -> dict[str, Any]:
        layout = self.encoding.layout
        names = [*layout.number_names, *layout.category_names]
        return dict(zip(names, [*self.inputs.numbers, *self.inputs.codes], strict=True))

    def _evaluate(self, node: Node) -> Any:
        layout = self.encoding.layout
        match node:
            case Name(name):
                values = self.column(name)
                if (gaps := np.isnan(values)).any():
                    mean = self.encoding.mean[layout.number_names.index(name)]
                    values = np.where(gaps, mean, values)
                return values
            case Call("%in%", (Name(name), *labels)):
                levels = layout.levels_of(name)
                codes = [code for code, level in enumerate(levels) if level in labels]
                return np.isin(self.column(name), codes).astype(np.float64)
            case Call(function, arguments):
                operands = [self._evaluate(argument) for argument in arguments]
                key = function, len(operands)
                result = np.asarray(FUNCTIONS[key](*operands), np.float64)
                if key in LOGICAL_FUNCTIONS or function == "ifelse":
                    # What is undefined must not pass for true or false.
                    for tested in operands[:1] if function == "ifelse" else operands:
                        result = np.where(np.isnan(tested), np.nan, result)
                return result
        return float(node)

    def _undefined(self, expression: Node, label: str, at: int) -> InputError:
        numeric = [n for n in columns_in(expression) if n in self.encoding.layout.number_names]
        values = ", ".join(f"{name} is {self._evaluate(Name(name))[at]:g}" for name in numeric)
        where = f" where {values}" if values else ""
        if isinstance(self.inputs, Chunk):
            where += f" (row {self.inputs.row[at] + 1:,})"
        return InputError(
            f"{label} is undefined or too large{where}. Change the term (log1p suits a column "
            "with zeros), or remove such rows."
        )


def rows_of_gaps(encoding: Encoding, count: int) -> Inputs:
    """Return rows in which every number is a gap and every level is unseen."""
    layout = encoding.layout
    numbers = np.full((len(layout.numeric), count), np.nan)
    return Inputs(numbers, np.full((len(layout.categorical), count), -1))


def is_logical(expression: Node) -> bool:
    """Say whether an expression is a comparison, which R codes as a factor."""
    if not isinstance(expression, Call):
        return False
    key = expression.function, len(expression.arguments)
    return key in LOGICAL_FUNCTIONS or expression.function == "%in%"


def expression_state(expression: Node) -> StateDict:
    if isinstance(expression, Call):
        arguments = [expression_state(each) for each in expression.arguments]
        return {"function": expression.function, "arguments": arguments}
    if isinstance(expression, Name):
        return {"column": expression.text}
    return {"label": expression} if isinstance(expression, str) else {"number": float(expression)}


def expression_from_state(state: State) -> Node:
    if state.has("function"):
        function = state.text("function")
        arguments = tuple(map(expression_from_state, state.parts("arguments")))
        require(function == "%in%" or (function, len(arguments)) in FUNCTIONS, "function")
        return Call(function, arguments)
    if state.has("column"):
        return Name(state.text("column"))
    return state.text("label") if state.has("label") else state.number("number")
