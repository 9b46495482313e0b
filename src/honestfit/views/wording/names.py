"""One vocabulary for rungs, held-out rows and scales."""

from honestfit.phrases import counted as counted
from honestfit.phrases import listed as listed
from honestfit.phrases import terms as terms
from honestfit.results.ladder import LadderResult, Run
from honestfit.results.scores import Scores

_HELD_OUT = {
    "groups": "groups left out",
    "group folds": "groups left out",
    "copy folds": "held-out folds",
    "given folds": "held-out folds",
    "forward": "later rows",
}
_ARRAYS = {
    "(group)": "the group labels",
    "(time)": "the supplied times",
    "(folds)": "the supplied labels",
    "(weights)": "the supplied weights",
}
CRITERIA = {
    "adj_r2": "adjusted R²",
    "aic": "AIC",
    "bic": "BIC",
    "log_bf": "log Bayes factor",
    "log_evidence": "log evidence",
    "waic": "WAIC",
}


def formula(order: int) -> str:
    """Return a rung's formula, such as "y ~ .^2"."""
    return "y ~ ." if order == 1 else f"y ~ .^{order}"


def rung(order: int) -> str:
    """Name a rung by its terms and its formula, such as "pairs (y ~ .^2)"."""
    return f"{terms(order)} ({formula(order)})"


def model(order: int) -> str:
    """Name a rung as a model, such as "regression with pairs"."""
    return "plain regression" if order == 1 else f"regression with {terms(order)}"


def shrinkage(result: LadderResult) -> str:
    """Call the rungs penalised or unshrunk. A penalty of 0.001 only makes a wide fit solvable."""
    return "penalised" if any((rung.penalty or 0) > 0.001 for rung in result.ladder) else "unshrunk"


def rows(result: LadderResult, part: str) -> str:
    """Name the rows behind a fit's `train`, `loo` or `test` scores."""
    if part != "loo":
        return "own rows" if part == "train" else "test rows"
    schemes = (fit.loo_scheme for fit in (*result.ladder, *result.formulas) if fit.loo_scheme)
    return _HELD_OUT.get(next(schemes, "rows"), "leave-one-out")


def new_rows(run: Run) -> str:
    """Name the new rows to which a held-out score applies."""
    if run.scheme == "time":
        return "later rows"
    if run.relatives:
        named = run.relatives.kind == "group"
        return f"rows from a new {run.relatives.columns[0]}" if named else "new, unrelated rows"
    if run.scheme != "groups":
        return "new rows like these"
    return f"rows from a new {'group' if run.group in _ARRAYS else run.group}"


def on_scale(run: Run) -> str:
    """Return the words that follow a score on a transformed scale, and otherwise nothing."""
    return "" if run.scale == "original" else f" on the {run.scale} scale"


def scaled(owner: Run | Scores, measure: str = "R²") -> str:
    """Name a measure for a column or an axis, with its scale if that is transformed."""
    return measure if owner.scale == "original" else f"{measure} ({owner.scale})"


def target(run: Run) -> str:
    """Name what is predicted."""
    if run.levels:
        return f"P({run.target} = {run.levels[1]})"
    return run.target if run.scale == "original" else f"{run.scale}({run.target})"


def in_units(run: Run) -> str:
    """Name what the model's predictions are: the target itself, or a level's probability."""
    return target(run) if run.levels else run.target


def given(column: str) -> str:
    """Name a column of groups, times, folds or weights, which may have come as a bare array."""
    return _ARRAYS.get(column, column)


def capital(text: str) -> str:
    """Capitalise the first letter, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """End with a full stop. The start is left alone, since it may be a column's name."""
    return text if text.endswith((".", "?", "!")) else text + "."
