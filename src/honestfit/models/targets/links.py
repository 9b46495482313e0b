"""The scales on which a score can be fitted, and the way from a score back to the target."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, cast

import numpy as np
from scipy.special import expit

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk, Inputs
from honestfit.models.base import Model, SavableModel
from honestfit.state import State, StateDict, require

LinkName = Literal["identity", "log1p", "logit"]
LINKS = ("identity", "log1p", "logit")


@dataclass(frozen=True)
class Link:
    """A link function in the sense of a generalised linear model. `log1p` is log(1 + y / unit)."""

    name: LinkName = "identity"
    unit: float = 1.0

    def response(self, y: Floats) -> Floats:
        """Return what a least squares learner is to fit. 0 and 1 have no logit, and so stay."""
        return np.log1p(np.maximum(y, 0) / self.unit) if self.name == "log1p" else y

    def with_response(self, chunk: Chunk) -> Chunk:
        return replace(chunk, y=self.response(chunk.y))

    def inverse(self, linear: Floats) -> Floats:
        if self.name == "log1p":
            return self.unit * np.expm1(np.maximum(linear, 0))
        return np.asarray(expit(linear)) if self.name == "logit" else linear


@dataclass(frozen=True, eq=False)
class ScoreMap:
    """The prediction for a score s: link⁻¹(slope · min(s, ceiling) + a broken line in s).

    The broken line has these `heights` at the `knots`, and is level beyond them.
    """

    link: Link
    slope: float = 1.0
    ceiling: float = math.inf
    knots: Floats = field(default_factory=partial(np.zeros, 1))
    heights: Floats = field(default_factory=partial(np.zeros, 1))

    def __call__(self, scores: Floats) -> Floats:
        line = np.interp(scores, self.knots, self.heights)
        return self.link.inverse(self.slope * np.minimum(scores, self.ceiling) + line)

    def state(self) -> StateDict:
        return {
            "link": self.link.name,
            "unit": self.link.unit,
            "slope": self.slope,
            "ceiling": self.ceiling,
            "knots": self.knots,
            "heights": self.heights,
        }

    @classmethod
    def from_state(cls, state: State) -> "ScoreMap":
        link = Link(cast(LinkName, state.text("link", among=LINKS)), state.number("unit"))
        knots = state.floats("knots", None)
        require(link.unit > 0 and (np.diff(knots) > 0).all(), "map")
        heights = state.floats("heights", len(knots))
        return cls(link, state.number("slope"), state.number("ceiling"), knots, heights)


@dataclass(frozen=True, eq=False)
class MappedModel:
    """A model of a score, and the map from that score to the target."""

    inner: Model
    score_map: ScoreMap

    @property
    def contains_rows(self) -> bool:
        return isinstance(self.inner, SavableModel) and self.inner.contains_rows

    def predict(self, inputs: Inputs) -> Floats:
        return self.score_map(self.inner.predict(inputs))

    def state(self) -> StateDict:
        assert isinstance(self.inner, SavableModel)
        return {"kind": "mapped", "inner": self.inner.state(), "map": self.score_map.state()}

    @classmethod
    def from_state(cls, state: State) -> "MappedModel":
        return cls(state.part("inner").restored(), ScoreMap.from_state(state.part("map")))
