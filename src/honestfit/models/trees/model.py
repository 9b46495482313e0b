"""A fitted forest, as plain arrays."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from honestfit.arrays import Floats, Indices
from honestfit.data.chunk import Inputs
from honestfit.models.trees.objectives import OBJECTIVES
from honestfit.state import State, StateDict, require


def as_numbers(inputs: Inputs, level_scores: tuple[Floats, ...]) -> Floats:
    """Return the numbers, and then each category's level scores, of shape (predictors, rows)."""
    scored = [scores[codes] for scores, codes in zip(level_scores, inputs.codes, strict=True)]
    return np.vstack([inputs.numbers, *scored]) if scored else np.ascontiguousarray(inputs.numbers)


@dataclass(frozen=True, eq=False)
class TreesModel:
    """Trees stored as heaps (see `loops`). A gap exceeds no cut, so it goes with the low values."""

    objective: str
    start: float
    level_scores: tuple[Floats, ...]  # for each category; the last is that of an unseen level
    columns: Indices  # (trees, leaves)
    cuts: Floats  # (trees, leaves)
    leaves: Floats  # (trees, leaves)

    contains_rows: ClassVar[bool] = False

    def predict(self, inputs: Inputs) -> Floats:
        from honestfit.models.trees.loops import walk

        values = as_numbers(inputs, self.level_scores)
        # The compiled loop checks no bounds, and a model file may have been edited.
        require(self.columns.max(initial=0) < len(values), "column")
        score = self.start + walk(values, self.columns, self.cuts, self.leaves)
        return OBJECTIVES[self.objective].inverse_link(score)

    def state(self) -> StateDict:
        return {
            "kind": "boosted_trees",
            "objective": self.objective,
            "start": self.start,
            "categories": [{"scores": scores} for scores in self.level_scores],
            "columns": self.columns,
            "cuts": self.cuts,
            "leaves": self.leaves,
        }

    @classmethod
    def from_state(cls, state: State) -> "TreesModel":
        leaves = state.floats("leaves", None, None)
        require(leaves.shape[1].bit_count() == 1 and np.isfinite(leaves).all(), "tree")
        return cls(
            state.text("objective", among=OBJECTIVES),
            state.number("start"),
            tuple(part.floats("scores", None) for part in state.parts("categories")),
            state.ints("columns", *leaves.shape, within=range(2**31)).astype(np.uint32),
            state.floats("cuts", *leaves.shape),
            leaves,
        )
