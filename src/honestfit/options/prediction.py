"""Options for writing predictions as CSV."""

import os
from dataclasses import dataclass

from honestfit.options.checks import output_path, share
from honestfit.options.declaration import Options, option


@dataclass(frozen=True, kw_only=True)
class PredictionOptions(Options):
    title = "predictions"

    id: str | None = option(None, "copy this column to the output", "COL")
    interval: float | None = option(
        None, "add bounds at this level, such as 0.9", "LEVEL", share(0.9), type=float
    )
    flags: bool = option(False, "add columns that mark unseen levels and extrapolation")
    explain: bool = option(False, "add a base value and each predictor's contribution")
    output: str | os.PathLike[str] | None = option(
        None, "write here instead of to standard output", "OUT.csv", output_path, short="-o"
    )
