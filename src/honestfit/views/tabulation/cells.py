"""Cells that keep the exact number behind the rounded one."""

from honestfit.results.scores import Difference, Scores
from honestfit.views import numbers
from honestfit.views.blocks import Cell, Column

MEASURES = {"r2": "R²", "cor2": "cor²", "rmse": "RMSE", "mae": "MAE"}


def r2(value: float | None, best: bool = False) -> Cell:
    """Return the cell of an R², which may be marked as the best in its column."""
    return Cell(numbers.r2(value), value, best)


def gap(value: float | None, signed: bool = False) -> Cell:
    """Return the cell of a difference in R²."""
    return Cell(numbers.MISSING if value is None else numbers.gap(value, signed=signed), value)


def amount(value: float | None, like: float | None = None, figures: int = 3) -> Cell:
    """Return the cell of a quantity, with the decimals that suit `like`."""
    return Cell(numbers.amount(value, like, figures), value)


def count(value: int | None) -> Cell:
    """Return the cell of a count."""
    return Cell(numbers.MISSING if value is None else numbers.count(value), value)


def ratio(value: float) -> Cell:
    """Return the cell of a ratio such as p/n."""
    return Cell(numbers.ratio(value), value)


def score(scores: Scores | None, measure: str = "r2", like: float | None = None) -> Cell:
    """Return the cell of one of the `MEASURES`."""
    value = None if scores is None else getattr(scores, measure)
    return r2(value) if measure in ("r2", "cor2") else amount(value, like)


def difference(paired: Difference) -> list[Cell]:
    """Return the cells that go under `difference_columns`."""
    ends = [gap(paired.low), gap(paired.high)]
    return [gap(paired.difference, signed=True), *ends, Cell(paired.outcome)]


def difference_columns(title: str) -> list[Column]:
    """Return the columns of a paired difference, its interval and its outcome."""
    return [Column(title), *interval_columns(), Column("", numeric=False)]


def interval_columns() -> list[Column]:
    """Return the two columns of a 95% interval."""
    return [Column("from", "95% interval"), Column("to", "95% interval")]
