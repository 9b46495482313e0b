"""Options that say which columns are predictors."""

from collections.abc import Sequence
from dataclasses import dataclass

from honestfit.options.checks import texts
from honestfit.options.declaration import Options, option


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(Options):
    title = "columns (all repeatable)"

    drop: Sequence[str] = option((), "leave a column out", "COL", texts)
    keep: Sequence[str] = option((), "undo an automatic removal", "COL", texts)
    categorical: Sequence[str] = option((), "read numbers as categories", "COL", texts)
