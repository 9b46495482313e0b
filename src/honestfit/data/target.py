"""The column to predict: the scale on which it is fitted, the way back, and its range."""

import math
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from honestfit.arrays import Bools, Floats
from honestfit.state import State, StateDict

Scale = Literal["original", "log"]

_LARGEST_LOG = 230.0  # keeps a wild extrapolation, and its square, finite


@dataclass(frozen=True)
class Target:
    """Models see the target on its `scale`. Users see it in its own units, within its range."""

    name: str
    scale: Scale = "original"
    low: float = -math.inf
    high: float = math.inf

    @property
    def is_logged(self) -> bool:
        """Whether a straight line on the fitted scale is exponential growth in the user's units."""
        return self.scale != "original"

    def outside_domain(self, values: Floats) -> tuple[Bools, str]:
        """Return which values cannot be put on the fitted scale, and the end of a message."""
        return (
            values <= 0
        ) & self.is_logged, "is 0 or less, so it has no log. Leave out --transform."

    def to_scale(self, values: Floats) -> Floats:
        """Map values in the user's units to the scale that is fitted."""
        return np.log(values) if self.is_logged else values

    def to_units(self, values: Floats) -> Floats:
        """Map values on the fitted scale back to the user's units, within the target's range."""
        values = np.exp(np.minimum(values, _LARGEST_LOG)) if self.is_logged else values
        return np.clip(values, self.low, self.high)

    def state(self) -> StateDict:
        return {"name": self.name, "scale": self.scale, "low": self.low, "high": self.high}

    @classmethod
    def from_state(cls, state: State) -> "Target":
        scale = cast(Scale, state.text("scale", among=("original", "log")))
        return cls(state.text("name"), scale, state.number("low"), state.number("high"))
