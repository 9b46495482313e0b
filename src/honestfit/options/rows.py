"""Options that say which rows are used, which are tested, and which belong together."""

from dataclasses import dataclass
from typing import Any, Literal

from honestfit.errors import InputError
from honestfit.options.checks import one_of, share, whole
from honestfit.options.declaration import Options, flag, option

# A column's name, or an array with one value for each row.
ColumnOrValues = Any

_MOST_REPEATS = 10_000


def _test_table(name: str, value: Any) -> Any:
    if isinstance(value, tuple) and len(value) != 2:
        raise InputError("test= must be a table, or a pair (X, y).")
    return value


@dataclass(frozen=True, kw_only=True)
class RowOptions(Options):
    title = "rows"

    test: Any = option(None, "test rows in a second file", "FILE", _test_table)
    split: ColumnOrValues = option(None, "test rows marked by the values train and test", "COL")
    test_size: float | None = option(
        None, "hold out this share of the rows", "F", share(0.2), type=float
    )
    repeats: int | None = option(
        None, "also score the rungs on N random splits", "N", whole(1, _MOST_REPEATS), type=int
    )
    rows: int | None = option(None, "use only N rows, drawn at random", "N", whole(3), type=int)
    group: ColumnOrValues = option(None, "rows of one person or site are held out together", "COL")
    time: ColumnOrValues = option(None, "always test on later rows", "COL")
    folds: ColumnOrValues = option(None, "your own folds: rows with one value form a fold", "COL")
    independent: bool = option(False, "the rows are independent draws: look for no relatives")
    weights: ColumnOrValues = option(None, "multiplies each row's squared error", "COL")
    missing: Literal["fill", "drop"] = option(
        "fill", "drop rows with gaps instead of filling them", "drop", one_of("fill", "drop")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        given = [flag(k) for k in ("test", "split", "test_size") if getattr(self, k) is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each choose the test rows. Give only one.")
        if self.folds is not None and self.time is not None:
            raise InputError("--folds and --time each choose the folds. Give only one.")
        if self.independent and self.group is not None:
            raise InputError("--independent denies the groups that --group names. Give only one.")
        if self.repeats and self.time is not None:
            raise InputError("--repeats draws random splits, which --time forbids. Give only one.")
