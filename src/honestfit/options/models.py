"""Options that shape the models."""

from dataclasses import dataclass

from honestfit.options.checks import not_negative, whole
from honestfit.options.declaration import Options, option

HIGHEST_ORDER = 20


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    title = "models"

    order: int | None = option(
        None,
        "the highest rung (default: up to 5, within budget)",
        "K",
        whole(1, HIGHEST_ORDER),
        type=int,
    )
    penalty: float | None = option(
        None, "one ridge penalty for every rung", "L", not_negative, type=float
    )
    standardize: bool = option(True, "multiply raw numbers")
    seed: int = option(0, "for splits and folds (default 0)", "N", whole(0, 2**63 - 1), type=int)
