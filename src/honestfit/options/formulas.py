"""Options for the user's own formulas."""

from collections.abc import Sequence
from dataclasses import dataclass

from honestfit.options.checks import texts
from honestfit.options.declaration import Options, option


@dataclass(frozen=True, kw_only=True)
class FormulaOptions(Options):
    title = "formulas"

    formula: Sequence[str] = option((), "your own model, as in R (repeatable)", "F", texts)
