"""What a user can tell the reader."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from honestfit.tables.source import Kind

DEFAULT_MEMORY = 2 * 10**9


@dataclass(frozen=True)
class ReadOptions:
    """The user's reading flags. Every field is a keyword of the public functions."""

    sheet: str | None = None
    memory: int = DEFAULT_MEMORY  # bytes for the whole job; the table may hold a quarter of them
    scheduler: str | None = None


@dataclass(frozen=True)
class Needs:
    """What the job knows about the columns before reading. Names are as the user typed them."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)  # read these as this kind, or refuse
    ignored: frozenset[str] = frozenset()  # never refuse a table because of these
    only_kinds: bool = False  # ignore every column that `kinds` does not name
