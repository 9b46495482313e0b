"""Which predictors there are, and how a batch of a table becomes their arrays."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import cast, get_args

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.code_cache import CodeCache
from honestfit.state import State, StateDict, require
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Kind, Labels
from honestfit.tables.source import Source
from honestfit.tables.values.levels import LevelMatcher

GAP_LEVEL = ""  # no label is blank, so this cannot clash
LARGE_CATEGORY = 255  # levels, past which a category may be pooled


@dataclass(frozen=True, eq=False)
class Layout:
    """The predictors in the table's order, and the levels of each categorical one.

    An `indirect` predictor has no column in a linear design, and serves only through what is
    derived from it. It is a category with too many levels, or the dates that order the rows.

    An `unused` predictor is one that a fitted model ignores. New rows need not have its column.
    """

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    levels: tuple[tuple[str, ...], ...]
    indirect: frozenset[str] = frozenset()
    unused: frozenset[str] = frozenset()  # set only while new rows are read, and never saved

    @cached_property
    def numeric(self) -> list[int]:
        """The predictor that each row of `Inputs.numbers` holds."""
        return [j for j, kind in enumerate(self.kinds) if kind != "category"]

    @cached_property
    def categorical(self) -> list[int]:
        """The predictor that each row of `Inputs.codes` holds."""
        return [j for j, kind in enumerate(self.kinds) if kind == "category"]

    @cached_property
    def number_names(self) -> list[str]:
        return [self.names[j] for j in self.numeric]

    @cached_property
    def category_names(self) -> list[str]:
        return [self.names[j] for j in self.categorical]

    @cached_property
    def direct_names(self) -> list[str]:
        """The predictors that `.` stands for in a formula."""
        return [name for name in self.names if name not in self.indirect]

    @cached_property
    def predictor_names(self) -> tuple[str, ...]:
        """The predictors as the user counts them: without dates that only give a calendar."""
        only_a_calendar = self.indirect.intersection(self.number_names)
        return tuple(name for name in self.names if name not in only_a_calendar)

    def large_categories_past(self, room: int) -> list[int]:
        """Return the rows of `Inputs.codes` of the large categories that do not fit in `room`.

        `room` is a number of levels. It is given out from the category with the fewest up.
        """
        sizes = [(len(levels), row) for row, levels in enumerate(self.levels)]
        past = []
        for size, row in sorted(sizes):
            if size > LARGE_CATEGORY:
                room -= size
                if room < 0:
                    past.append(row)
        return sorted(past)

    def without(self, names: Collection[str]) -> "Layout":
        """Return the layout of the other predictors."""
        kept = [j for j, name in enumerate(self.names) if name not in names]
        categories = zip(self.category_names, self.levels, strict=True)
        return Layout(
            tuple(self.names[j] for j in kept),
            tuple(self.kinds[j] for j in kept),
            tuple(levels for name, levels in categories if name not in names),
            self.indirect.difference(names),
        )

    def with_predictor(self, name: str, levels: tuple[str, ...] = ()) -> "Layout":
        """Append a category with these levels, or a number. A name that is taken gets a prime."""
        while name in self.names:
            name += "'"
        if not levels:
            return replace(self, names=(*self.names, name), kinds=(*self.kinds, "number"))
        names, all_levels = (*self.names, name), (*self.levels, levels)
        return replace(self, names=names, kinds=(*self.kinds, "category"), levels=all_levels)

    def levels_of(self, name: str) -> tuple[str, ...]:
        """Return the levels of one categorical predictor."""
        return self.levels[self.category_names.index(name)]

    def values_of(self, inputs: Inputs, predictor: int) -> Floats | Ints:
        """Return a view of one predictor's numbers or level codes."""
        if self.kinds[predictor] == "category":
            return np.asarray(inputs.codes[self.categorical.index(predictor)])
        return np.asarray(inputs.numbers[self.numeric.index(predictor)])

    @property
    def needs(self) -> dict[str, Kind]:
        """The columns that `read` needs, and the kind that each must be read as."""
        kinds = zip(self.names, self.kinds, strict=True)
        return {name: kind for name, kind in kinds if name not in self.unused}

    def as_named_in(self, source: Source) -> "Layout":
        """Return the same predictors, spelled as another table spells them."""
        spelled = {name: source.find(name, "the model needs it").name for name in self.needs}
        names = tuple(spelled.get(name, name) for name in self.names)
        if names == self.names:
            return self
        indirect = frozenset(spelled.get(name, name) for name in self.indirect)
        return replace(self, names=names, indirect=indirect)

    def read(self, batch: Batch, cache: CodeCache | None = None) -> Inputs:
        """Return a batch's predictors. `cache` must only ever see batches of the same table.

        An unused number is read as a gap, and an unused category as its first level.
        """

        def look_up(category: int) -> Ints:
            return self._positions(category, batch.labels(self.category_names[category]))

        codes = np.empty((len(self.levels), batch.size), dtype=np.int64)
        for category, levels in enumerate(self.levels):
            if self.category_names[category] in self.unused:
                codes[category] = 0
            elif cache is not None and len(levels) > LARGE_CATEGORY:
                codes[category] = cache.codes(category, batch.start, partial(look_up, category))
            else:
                codes[category] = look_up(category)
        if not self.unused:
            return Inputs(batch.numbers(self.number_names), codes)
        numbers = np.full((len(self.numeric), batch.size), np.nan)
        used = [row for row, name in enumerate(self.number_names) if name not in self.unused]
        numbers[used] = batch.numbers([self.number_names[row] for row in used])
        return Inputs(numbers, codes)

    def code(self, numbers: Floats, labels: list[Labels]) -> Inputs:
        """Replace each label by the position of its level, or by -1 if training never saw it."""
        codes = np.empty((len(labels), numbers.shape[1]), dtype=np.int64)
        for category, seen in enumerate(labels):
            codes[category] = self._positions(category, seen)
        return Inputs(numbers, codes)

    def _positions(self, category: int, labels: Labels) -> Ints:
        matcher = self._matchers[category]
        return np.append(matcher.positions(labels.names), matcher.gap)[labels.codes]

    @cached_property
    def _matchers(self) -> list[LevelMatcher]:
        return [LevelMatcher(levels) for levels in self.levels]

    def state(self) -> StateDict:
        levels = [{"labels": labels} for labels in self.levels]
        indirect = sorted(self.indirect)
        return {"names": self.names, "kinds": self.kinds, "levels": levels, "indirect": indirect}

    @classmethod
    def from_state(cls, state: State) -> "Layout":
        names, kinds = state.texts("names"), state.texts("kinds")
        require(len(set(names)) == len(kinds) and set(kinds) <= set(get_args(Kind)), "predictor")
        levels = [part.texts("labels") for part in state.parts("levels", kinds.count("category"))]
        require(all(levels), "level")
        indirect = frozenset(state.texts("indirect"))
        require(indirect <= set(names), "predictor")
        return cls(names, cast(tuple[Kind, ...], kinds), tuple(levels), indirect)

    def inputs_from_state(self, state: State) -> Inputs:
        """Read the rows that `Inputs.state` wrote."""
        numbers = state.floats("numbers", len(self.numeric), None, gaps=True)
        codes = state.ints("codes", len(self.levels), numbers.shape[1])
        pairs = zip(codes, self.levels, strict=True)
        require(all(((own >= -1) & (own < len(levels))).all() for own, levels in pairs), "level")
        return Inputs(numbers, codes)
