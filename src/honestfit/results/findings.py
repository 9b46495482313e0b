"""Things to check before quoting a result."""

from dataclasses import dataclass
from typing import Literal

EXAMPLE_ROWS = 20

Code = Literal[
    "exact_identity",
    "dominant_column",
    "time_order",
    "copied_rows",
    "maybe_grouped",
    "related_rows",
    "shared_with_test",
    "test_disagrees",
    "id_column",
    "constant_column",
    "maybe_categorical",
    "many_levels",
    "missing_values",
    "missing_marker",
    "extreme_value",
    "unseen_level",
    "outside_range",
    "rank_deficient",
    "leverage_one",
    "few_rows",
    "few_rows_dominate",
    "rare_level",
    "no_better_than_mean",
    "trees_do_better",
]
# An alarm goes above the verdict, a warning may change it, and a note only informs.
Severity = Literal["alarm", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """One thing to check, with the columns and rows that it concerns."""

    code: Code
    message: str  # the evidence and the remedy, in whole sentences
    severity: Severity = "note"
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()  # up to EXAMPLE_ROWS, counting data rows from 1
    fix: str | None = None  # options to add to the command, quoted for a shell
