"""What a job tells the reader about the columns that it will use."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from honestfit.tables.choices import Choices
from honestfit.tables.columns import Kind
from honestfit.tables.names import resolve


@dataclass(frozen=True, eq=False)
class Needs:
    """What the job knows about the columns before reading. Names are as the user typed them."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)  # read these as this kind, or refuse
    ignored: frozenset[str] = frozenset()  # never refuse a table because of these
    only_kinds: bool = False  # ignore every column that `kinds` does not name
    every_row: bool = False  # a row of empty cells between others is a row of gaps
    target: str | None = None  # read as numbers, unless it has just two labels
    learned: Mapping[str, Choices] = field(default_factory=dict)  # from the training rows

    @property
    def named(self) -> set[str]:
        """Every column that the job has mentioned, which helps to find the sheet and the header."""
        return {*self.kinds, *self.ignored, *self._targets}

    @property
    def is_main_table(self) -> bool:
        """Whether the table holds the target, and is not a second one such as that of --test.

        The reading options are shared, so only the main table is refused for not fitting them.
        """
        return self.target is not None

    @property
    def _targets(self) -> list[str]:
        return [self.target] if self.target else []

    def spelled_as(self, names: Collection[str]) -> "Needs":
        """Return the same needs under a table's own names, without the columns that it lacks."""
        target = resolve(names, self._targets)
        return Needs(
            {name: self.kinds[typed] for name, typed in resolve(names, self.kinds).items()},
            frozenset(resolve(names, self.ignored)),
            self.only_kinds,
            self.every_row,
            next(iter(target), None),
            {name: self.learned[typed] for name, typed in resolve(names, self.learned).items()},
        )

    def uses(self, name: str) -> bool:
        """Say whether a fault in this column is a reason to refuse the table."""
        return name not in self.ignored and (name in self.kinds or not self.only_kinds)
