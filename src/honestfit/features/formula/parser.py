"""An R formula's terms. Only formulaic's parser is used: building its matrices would run code."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from honestfit.errors import InputError
from honestfit.features.formula.expressions import ALLOWED, Variable, parse_variable

MOST_TERMS, _MOST_CHARACTERS, _DEEPEST = 5000, 20_000, 20
_AS_IN_R = {"^": "**", "%in%": ":", "as.factor(": "as_factor("}


@dataclass(frozen=True, eq=False)
class Parsed:
    response: str | None  # as typed
    intercept: bool
    terms: tuple[tuple[Variable, ...], ...]  # lower orders first, as in R


def parse_formula(text: str, predictors: Sequence[str], resolve: Callable[[str], str]) -> Parsed:
    from formulaic.parser import DefaultFormulaParser

    _check_size(text, len(predictors))
    # Inside I() the parser would read ^ as Python does, and drop brackets that R needs.
    # It also reads a %in% b as b/a, where R reads a:b.
    marks = r"`[^`]*`|\^|%in%|(?<![\w.])as\.factor\("
    code = re.sub(marks, lambda found: _AS_IN_R.get(found[0], found[0]), text)
    if re.search(r"%in%\s*\(", _without_names(text)):
        raise InputError(f"In the formula {text!r}, write the term after %in% with : instead.")
    response, tilde, right = (part.strip() for part in _split_at_tilde(code))
    if not tilde:
        raise InputError(f"The formula {text!r} has no ~. Write it as: target ~ x + z")
    try:
        parser = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.TWOSIDED)
        context = {"__formulaic_variables_available__": list(predictors)}
        terms = list(parser.get_terms(f"`\0` ~ {right}", context=context).rhs)
    except Exception as error:  # the parser raises many kinds on malformed text
        cause = error.msg if isinstance(error, SyntaxError) else str(error)
        cause = re.sub(r"\x1b\[[0-9;]*m", "", cause).partition("\n")[0].rstrip(". ")
        raise InputError(
            f"Cannot read the formula {text!r}: {cause}. {ALLOWED} Put names with spaces in "
            "`backticks`."
        ) from None
    variables: dict[str, Variable] = {}
    places: dict[str, tuple[int, int]] = {}
    intercept, found = False, []
    for term in terms:
        kinds = [factor.eval_method.value for factor in term.factors]
        if "literal" in kinds:
            if [factor.expr for factor in term.factors] != ["1"]:
                raise InputError(f"The formula {text!r} has a bare number or text. Put it in I().")
            intercept = True
            continue
        own = [
            parse_variable(factor.expr, resolve)
            if kind == "python"
            else Variable(resolve(factor.expr), resolve(factor.expr))
            for factor, kind in zip(term.factors, kinds, strict=True)
        ]
        for factor, variable in zip(term.factors, own, strict=True):
            places.setdefault(variable.label, _first_mention(right, factor.expr, predictors))
        found.append({variables.setdefault(each.label, each).label for each in own})
    if not found and not intercept:
        raise InputError(f"The formula {text!r} has no terms. Add one after the ~.")
    ordered = (
        tuple(variables[k] for k in sorted(labels, key=lambda k: (places[k], k)))
        for labels in found
    )
    return Parsed(response or None, intercept, tuple(sorted(dict.fromkeys(ordered), key=len)))


def _first_mention(right: str, factor: str, predictors: Sequence[str]) -> tuple[int, int]:
    """R orders a term's factors as the formula first names them; `.` names the table's columns."""
    known = factor in predictors
    names = re.escape(factor.replace(" ", "")) + r"|\." * known
    found = re.search(rf"(?<![\w.])(?:{names})(?![\w.])", right.replace(" ", ""))
    return found.start() if found else len(right), predictors.index(factor) if known else 0


def _split_at_tilde(code: str) -> tuple[str, str, str]:
    at = _without_names(code).find("~")
    return (code[:at], "~", code[at + 1 :]) if at >= 0 else ("", "", code)


def _without_names(code: str) -> str:
    return re.sub(r"`[^`]*`", lambda found: "x" * len(found[0]), code)


def _check_size(text: str, predictors: int) -> None:
    """The parser expands products one by one, so their number is bounded before it starts."""
    if len(text) > _MOST_CHARACTERS:
        raise InputError(
            f"A formula may have {_MOST_CHARACTERS:,} characters. Use . for all columns."
        )
    code = _without_names(text).rpartition("~")[2].replace("**", "^")
    # Each open bracket holds a bound on its finished summands, and on the product being read.
    stack: list[list[float]] = [[0, 0, 0]]
    operator, calls = "+", 0
    for token in re.findall(r"[\w.]+\s*\(|[\w.]+|\S", code):
        if calls or (token.endswith("(") and token != "("):
            calls += token.endswith("(") - (token == ")")
            if calls:
                continue
            token = "x"
        if token == "(":
            stack[-1][2] = "+*^:".find(operator)
            stack.append([0, 0, 0])
            operator = "+"
            continue
        if token in "+-*^:/%":
            operator = {"-": "+", "/": "*", "%": ":"}.get(token, token)
            continue
        size = float(predictors if token == "." else 1)
        if token == ")" and len(stack) > 1:
            size, operator = sum(stack.pop()[:2]), "+*^:"[int(stack[-1][2])]
        done, current, _ = stack[-1]
        if operator == "+":
            done, current = done + current, size
        elif operator == "^":
            # It forms every ordered choice before removing repeats.
            power = min(int(token[:3]), 40) if token.isdecimal() else 1
            distinct = sum(math.comb(int(current), k) for k in range(1, power + 1))
            current = max(distinct, max(current, 1.5) ** power / 20)
        else:
            current = current * size + (current + size) * (operator == "*")
        stack[-1][:2] = done, current
        if done + current > MOST_TERMS or len(stack) > _DEEPEST:
            raise InputError(
                f"The formula {text[:200]!r} expands to too many terms (the limit is "
                f"{MOST_TERMS:,}). For high orders of all columns, use --order."
            )
