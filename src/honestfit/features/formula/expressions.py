"""The fixed list of functions that a formula may use. Text is parsed and interpreted, never run."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from honestfit.arrays import Floats
from honestfit.errors import InputError

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": np.positive,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sqrt": np.sqrt,
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_HIGHEST_DEGREE = 20
ALLOWED = (
    f"Terms may use column names, numbers, + - * / ^, C(x), poly(x, 2) and {', '.join(FUNCTIONS)}."
)


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    arguments: tuple["Expression", ...]


Expression = Call | str | float  # a str is a column's name


@dataclass(frozen=True)
class Variable:
    """One factor of a formula's term."""

    label: str
    expression: Expression
    form: Literal["plain", "levels", "poly", "raw poly"] = "plain"
    degree: int = 1


def evaluate(expression: Expression, column: Callable[[str], Floats]) -> Any:
    if isinstance(expression, Call):
        with np.errstate(all="ignore"):  # callers check for cells that are not finite
            return expression.function(*(evaluate(each, column) for each in expression.arguments))
    return column(expression) if isinstance(expression, str) else expression


def columns_in(expression: Expression) -> list[str]:
    if isinstance(expression, Call):
        return [name for each in expression.arguments for name in columns_in(each)]
    return [expression] if isinstance(expression, str) else []


def parse_variable(text: str, resolve: Callable[[str], str]) -> Variable:
    """`resolve` turns a name as typed into a predictor's name."""
    quoted: dict[str, str] = {}

    def hide(found: re.Match[str]) -> str:
        quoted[key := f"quoted_name_{len(quoted)}"] = found[1]
        return key

    def refuse() -> InputError:
        return InputError(f"The formula term {text!r} is not allowed. {ALLOWED}")

    def name_of(node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):  # R's names hold dots
            return f"{name_of(node.value)}.{node.attr}"
        if isinstance(node, ast.Name):
            return quoted.get(node.id, node.id)
        raise refuse()

    def translate(node: ast.expr) -> Expression:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
                return float(number)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return Call(_OPERATORS[type(operator)], (translate(left), translate(right)))
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return Call(_OPERATORS[type(operator)], (translate(operand),))
            case ast.Call(ast.Name(function), [argument], []) if function in FUNCTIONS:
                return Call(FUNCTIONS[function], (translate(argument),))
        return resolve(name_of(node))

    try:
        tree = ast.parse(re.sub(r"`([^`]*)`", hide, text), mode="eval").body
    except (SyntaxError, ValueError):
        raise refuse() from None
    label = re.sub(r" ?\*\* ?", "^", text).replace("`", "")
    match tree:
        case ast.Call(ast.Name("C" | "factor" | "as_factor"), [argument], []):
            label = re.sub("^as_factor", "as.factor", label)  # Python's parser reserves "as"
            return Variable(label, resolve(name_of(argument)), "levels")
        case ast.Call(ast.Name("poly"), [argument, *rest], keywords):
            given = dict(zip(("degree", "raw"), map(ast.unparse, rest), strict=False))
            given |= {str(keyword.arg): ast.unparse(keyword.value) for keyword in keywords}
            degree, raw = given.pop("degree", "1"), given.pop("raw", "False").upper()
            known = degree.isdigit() and raw in ("T", "TRUE", "F", "FALSE") and len(rest) < 3
            if given or not known or not 1 <= int(degree) <= _HIGHEST_DEGREE:
                raise refuse()
            form: Literal["poly", "raw poly"] = "raw poly" if raw[0] == "T" else "poly"
            variable = Variable(label, translate(argument), form, int(degree))
        case _:
            variable = Variable(label, translate(tree))
    if not columns_in(variable.expression):
        raise refuse()
    return variable
