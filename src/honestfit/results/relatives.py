"""Rows that are related, though the user named no group."""

from dataclasses import dataclass
from typing import Literal

# "group" is any of the others, where one column of labels turned out to name the sets.
Kinship = Literal["near-copies", "visits", "runs", "group"]


@dataclass(frozen=True)
class RelatedRows:
    """The relatives that were found, and were held out together."""

    kind: Kinship
    sets: int | None  # None if they are too many to count
    columns: tuple[str, ...]  # those whose values mark a set, for visits and a group


@dataclass(frozen=True)
class NewGroups:
    """The R² that `--group column` would give, where a column looks like a group."""

    column: str
    r2: float
    r2_low: float | None
    r2_high: float | None
