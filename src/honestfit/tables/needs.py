"""What a job tells the reader about the columns that it will use."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from honestfit.tables.columns import Kind


@dataclass(frozen=True, eq=False)
class Needs:
    """What the job knows about the columns before reading. Names are as the user typed them."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)  # read these as this kind, or refuse
    ignored: frozenset[str] = frozenset()  # never refuse a table because of these
    only_kinds: bool = False  # ignore every column that `kinds` does not name
    every_row: bool = False  # a row of empty cells between others is a row of gaps
