"""The options of each command, put together from the groups.

A dataclass lists the fields of its last base first, so the bases run from last to first in --help.
"""

import os
from dataclasses import dataclass
from typing import Literal

from honestfit.options.checks import one_of, output_path, true_or_false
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
class AuditOptions(LadderOptions):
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
    trees: bool = option(True, "skip the boosted-tree yardstick", check=true_or_false)


@dataclass(frozen=True, kw_only=True)
class PredictOptions(ReadOptions, PredictionOptions):
    """The options of `predict`."""
