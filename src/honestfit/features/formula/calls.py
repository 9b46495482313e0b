"""The arguments of a call, matched as R matches them, and the constants among them."""

from honestfit.arrays import LARGEST_NUMBER
from honestfit.errors import InputError
from honestfit.features.formula.syntax import Call, Node, deparse

_ALLOWED = (
    "A term may use columns, numbers, arithmetic and comparisons in I(), log, sqrt, exp, scale, "
    "poly, ns, bs, factor, relevel and offset; the page on formulas has the full list."
)


def not_allowed(node: Node) -> InputError:
    return InputError(f"{deparse(node)} is not allowed in a formula. {_ALLOWED}")


def matched(call: Call, *parameters: str, required: int = 1) -> dict[str, Node]:
    """Return the arguments by parameter: first those that are named, then the rest in order."""
    given = dict(call.keywords)
    free = [name for name in parameters if name not in given]
    known = set(given) <= set(parameters) and len(given) == len(call.keywords)
    given |= dict(zip(free, call.arguments, strict=False))
    if not known or len(call.arguments) > len(free) or set(parameters[:required]) - set(given):
        raise InputError(
            f"{deparse(call)} has the wrong arguments. Write it as "
            f"{call.function}({', '.join(parameters)})."
        )
    return given


def constants(node: Node) -> list[float | str]:
    """Return the numbers or labels of a constant, or of `c(...)` of constants."""
    match node:
        case float() | str() | bool():
            return [node]
        case Call("-", (float() as number,)):
            return [-number]
        case Call("c", items, ()) if items:
            return [value for item in items for value in constants(item)]
    raise InputError(f"{deparse(node)} stands where a formula needs a constant. Write its value.")


def numbers(node: Node) -> list[float]:
    """Return the numbers of a constant, or of `c(...)`, refusing any label."""
    values = constants(node)
    if any(isinstance(value, str) or abs(value) > LARGEST_NUMBER for value in values):
        raise InputError(f"{deparse(node)} stands where a formula needs a number. Correct it.")
    return [float(value) for value in values]


def whole_number(node: Node, what: str, low: int, high: int) -> int:
    if not isinstance(node, float) or not node.is_integer() or not low <= node <= high:
        raise InputError(f"{what} must be a whole number from {low} to {high}. Correct it.")
    return int(node)


def true_or_false(node: Node, what: str) -> bool:
    if not isinstance(node, bool):
        raise InputError(f"{what} must be TRUE or FALSE. Correct it.")
    return node
