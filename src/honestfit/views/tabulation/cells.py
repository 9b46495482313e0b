"""Cells that keep the exact number behind the rounded one."""

from honestfit.results.scores import Difference, LossEstimate, Scores
from honestfit.views import numbers
from honestfit.views.elements import Cell, Column

MEASURES = {"r2": "R²", "cor2": "cor²", "rmse": "RMSE", "mae": "MAE"}


def r2(value: float | None, best: bool = False) -> Cell:
    """Return the cell of an R², which may be marked as the best in its column."""
    return Cell(numbers.r2(value), value, best)


def r2_difference(value: float | None, signed: bool = False) -> Cell:
    """Return the cell of a difference in R²."""
    return Cell(
        numbers.MISSING if value is None else numbers.r2_difference(value, signed=signed), value
    )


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


def difference(paired: Difference, like: float | None = None) -> list[Cell]:
    """Return the cells under `difference_columns`. A loss gets the decimals that suit `like`."""
    if paired.metric == "r2":
        size = r2_difference(paired.difference, signed=True)
        low, high = r2_difference(paired.low), r2_difference(paired.high)
    else:
        size, low, high = (
            amount(end, like) for end in (paired.difference, paired.low, paired.high)
        )
    return [size, low, high, Cell(paired.outcome)]


def difference_columns(loss: LossEstimate | None, r2_name: str = "R²") -> list[Column]:
    """Return the columns of a gain in R² or in a `loss`, of its interval, and of its outcome."""
    title = f"{r2_name} gain" if loss is None else f"{loss.metric.upper()} saved"
    return [Column(title), *interval_columns(), Column("", numeric=False)]


def interval_columns() -> list[Column]:
    """Return the two columns of a 95% interval."""
    return [Column("from", "95% interval"), Column("to", "95% interval")]
