"""Which predictors there are, and how a batch of a table becomes their arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast, get_args

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.state import State, StateDict, require
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Kind, Labels
from honestfit.tables.source import Source
from honestfit.tables.values.levels import gap_position, match_levels

GAP_LEVEL = ""  # no label is blank, so this cannot clash


@dataclass(frozen=True, eq=False)
class Layout:
    """The predictors in the table's order, and the levels of each categorical one."""

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    levels: tuple[tuple[str, ...], ...]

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

    def values_of(self, inputs: Inputs, predictor: int) -> Floats | Ints:
        """Return a view of one predictor's numbers or level codes."""
        if self.kinds[predictor] == "category":
            return np.asarray(inputs.codes[self.categorical.index(predictor)])
        return np.asarray(inputs.numbers[self.numeric.index(predictor)])

    @property
    def needs(self) -> dict[str, Kind]:
        """The kind that each predictor must be read as."""
        return dict(zip(self.names, self.kinds, strict=True))

    def as_named_in(self, source: Source) -> "Layout":
        """Return the same predictors, spelled as another table spells them."""
        names = tuple(source.find(name, "the model needs it").name for name in self.names)
        return self if names == self.names else replace(self, names=names)

    def read(self, batch: Batch) -> Inputs:
        labels = [batch.labels(name) for name in self.category_names]
        return self.code(batch.numbers(self.number_names), labels)

    def code(self, numbers: Floats, labels: list[Labels]) -> Inputs:
        """Replace each label by the position of its level, or by -1 if training never saw it."""
        codes = np.empty((len(labels), numbers.shape[1]), dtype=np.int64)
        for row, seen, levels in zip(codes, labels, self.levels, strict=True):
            row[:] = np.append(match_levels(levels, seen.names), gap_position(levels))[seen.codes]
        return Inputs(numbers, codes)

    def state(self) -> StateDict:
        levels = [{"labels": labels} for labels in self.levels]
        return {"names": self.names, "kinds": self.kinds, "levels": levels}

    @classmethod
    def from_state(cls, state: State) -> "Layout":
        names, kinds = state.texts("names"), state.texts("kinds")
        require(len(set(names)) == len(kinds) and set(kinds) <= set(get_args(Kind)), "predictor")
        levels = [part.texts("labels") for part in state.parts("levels", kinds.count("category"))]
        require(all(levels), "level")
        return cls(names, cast(tuple[Kind, ...], kinds), tuple(levels))

    def inputs_from_state(self, state: State) -> Inputs:
        """Read the rows that `Inputs.state` wrote."""
        numbers = state.floats("numbers", len(self.numeric), None, gaps=True)
        codes = state.ints("codes", len(self.levels), numbers.shape[1])
        pairs = zip(codes, self.levels, strict=True)
        require(all(((own >= -1) & (own < len(levels))).all() for own, levels in pairs), "level")
        return Inputs(numbers, codes)
