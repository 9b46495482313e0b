"""The column to predict: how it is read, the scale on which it is fitted, and its range."""

import math
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from honestfit.arrays import LARGEST_LOG, Bools, Floats
from honestfit.state import State, StateDict, require
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Kind
from honestfit.tables.values.levels import match_levels
from honestfit.tables.values.words import MARKERS

Scale = Literal["original", "log", "log1p", "sqrt"]
SCALES = ("original", "log", "log1p", "sqrt")

_NEITHER_LEVEL = -1.0


@dataclass(frozen=True)
class Target:
    """Models see the target on its `scale`. Users see it in its own units, within its range.

    A target with two `levels` is read as 0 for the first and 1 for the second, so that a prediction
    is the probability of the second.
    """

    name: str
    scale: Scale = "original"
    low: float = -math.inf
    high: float = math.inf
    levels: tuple[str, ...] = ()

    @property
    def is_transformed(self) -> bool:
        return self.scale != "original"

    @property
    def is_logged(self) -> bool:
        """Whether a straight line on the fitted scale is exponential growth in the user's units."""
        return self.scale in ("log", "log1p")

    @property
    def positive(self) -> str | None:
        """The level that counts as 1, if the target has two."""
        return self.levels[1] if self.levels else None

    @property
    def kind(self) -> Kind:
        """How the column is read. The levels 0 and 1 are their own codes."""
        return "number" if self.levels in ((), ("0", "1")) else "category"

    def read(self, batch: Batch) -> Floats:
        """Return the column in the user's units, or as 0 and 1, with NaN for a gap."""
        if self.kind == "number":
            return np.asarray(batch.numbers([self.name])[0])
        labels = batch.labels(self.name)
        values = match_levels(self.levels, labels.names).astype(np.float64)
        is_marker = np.array([name.lower() in MARKERS for name in labels.names], dtype=bool)
        values[is_marker & (values == _NEITHER_LEVEL)] = np.nan
        return np.append(values, np.nan)[labels.codes]

    def outside_domain(self, values: Floats) -> tuple[Bools, str]:
        """Return which values cannot be put on the fitted scale, and the end of a message."""
        if self.kind == "category":
            first, second = self.levels
            return values == _NEITHER_LEVEL, f"is neither {first!r} nor {second!r}. Correct it."
        if self.scale == "log":
            remedy = "Use --transform log1p for a target with zeros, or leave out --transform."
            return values <= 0, f"is 0 or less, so it has no log. {remedy}"
        if self.scale == "log1p":
            return values <= -1, "is -1 or less, so it has no log1p. Leave out --transform."
        if self.scale == "sqrt":
            return values < 0, "is negative, so it has no square root. Leave out --transform."
        return np.zeros(len(values), dtype=bool), ""

    def to_scale(self, values: Floats) -> Floats:
        """Map values in the user's units to the scale that is fitted."""
        if self.scale == "log":
            return np.log(values)
        if self.scale == "sqrt":
            return np.sqrt(values)
        return np.log1p(values) if self.scale == "log1p" else values

    def to_units(self, values: Floats) -> Floats:
        """Map values on the fitted scale back to the user's units, within the target's range."""
        if self.is_logged:
            inverse = np.exp if self.scale == "log" else np.expm1
            values = inverse(np.minimum(values, LARGEST_LOG))
        elif self.scale == "sqrt":
            values = np.maximum(values, 0) ** 2
        return np.clip(values, self.low, self.high)

    def state(self) -> StateDict:
        return {
            "name": self.name,
            "scale": self.scale,
            "low": self.low,
            "high": self.high,
            "levels": self.levels,
        }

    @classmethod
    def from_state(cls, state: State) -> "Target":
        scale = cast(Scale, state.text("scale", among=SCALES))
        low, high, levels = state.number("low"), state.number("high"), state.texts("levels")
        require(low < high and len(levels) in (0, 2), "target")
        return cls(state.text("name"), scale, low, high, levels)
