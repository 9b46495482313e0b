"""The options of each command, put together from the groups.

A dataclass lists the fields of its last base first, so the bases run from last to first in --help.
"""

import os
from dataclasses import dataclass
from typing import Any, Literal

from honestfit.errors import InputError
from honestfit.options.checks import one_of, one_text, output_path
from honestfit.options.columns import ColumnOptions
from honestfit.options.declaration import option
from honestfit.options.formulas import FormulaOptions
from honestfit.options.models import ModelOptions
from honestfit.options.prediction import PredictionOptions
from honestfit.options.reading import ReadOptions
from honestfit.options.rows import RowOptions
from honestfit.options.target import TargetOptions


@dataclass(frozen=True, kw_only=True)
class LadderOptions(
    ReadOptions, ColumnOptions, RowOptions, FormulaOptions, TargetOptions, ModelOptions
):
    """The options of `ladder`."""


@dataclass(frozen=True, kw_only=True)
class AuditOptions(PredictionOptions, LadderOptions):
    """The options of `audit` and `audit_estimator`."""

    title = "audit"

    save: str | os.PathLike[str] | None = option(
        None, "write the recommended model", "MODEL", output_path
    )
    oof: str | os.PathLike[str] | None = option(
        None, "write out-of-fold predictions", "OUT.csv", output_path
    )
    metric: Literal["r2", "rmse", "mae", "rmsle"] = option(
        "r2",
        "choose the model by r2 (default), rmse, mae or rmsle",
        "M",
        one_of("r2", "rmse", "mae", "rmsle"),
    )
    use: str | None = option(
        None, "return this candidate or formula, and headline it", "NAME", one_text
    )
    quick: bool = option(
        False, "leave out the blend, slow rungs above pairs, and further forms of the prior"
    )
    trees: bool = option(True, "leave out boosted trees, and the blend that uses them")
    with_rows: bool = option(False, "let --save write a model that needs the training rows")
    predict: Any = option(None, "predict these rows with the returned model; needs -o", "FILE")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.use is not None and "~" in self.use and self.use not in self.formula:
            # It goes first, because --add builds on the last formula.
            object.__setattr__(self, "formula", (self.use, *self.formula))
        if self.predict is not None and self.output is None:
            raise InputError("--predict needs a file to write to. Add -o OUT.csv.")
        if self.predict is None and (given := PredictionOptions.taken_from(self).as_flags()):
            raise InputError(f"{given[0]} shapes the predictions of new rows. Add --predict FILE.")

    @property
    def may_keep_rows(self) -> bool:
        """Whether the returned model may hold training rows, which a file must not unless asked."""
        return self.save is None or self.with_rows


@dataclass(frozen=True, kw_only=True)
class PredictOptions(ReadOptions, PredictionOptions):
    """The options of `predict`."""
