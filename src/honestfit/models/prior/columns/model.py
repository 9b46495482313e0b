"""The fitted column form, and how far it may be trusted away from the training rows."""

from dataclasses import dataclass
from itertools import compress
from typing import ClassVar

import numpy as np

from honestfit.arrays import Bools, Floats
from honestfit.data.chunk import Inputs
from honestfit.data.target import Target
from honestfit.models.prior.columns.blocks import Surface
from honestfit.models.prior.columns.candidates import TermLibrary
from honestfit.models.prior.columns.factors import Factors
from honestfit.models.prior.columns.stage import BlockFit
from honestfit.models.prior.columns.variances import LEAST_NOISE
from honestfit.models.prior.policy import line_limits
from honestfit.state import State, StateDict

_PREDICTED_VALUES = 1_000_000  # rows × predictors that are located at a time
# Below this share of noise the form is all but known, and may go well past the targets seen.
_NEARLY_EXACT = 1e-4


@dataclass(frozen=True, eq=False)
class BlockModel:
    """Predicts the sum of the slopes, the other main effects and the products.

    The products stay within their training range. The whole stays within `bounds`, plus however far
    the slopes leave their own training range.
    """

    factors: Factors
    centre: float
    slopes: Surface
    curves: Surface  # with the intercept, the levels and the gaps
    products: Surface
    slopes_range: tuple[float, float]
    products_range: tuple[float, float]
    bounds: tuple[float, float]
    limits: Floats  # (2, numeric predictors): where each slope ends

    contains_rows: ClassVar[bool] = False

    def predict(self, inputs: Inputs) -> Floats:
        pieces = inputs.pieces(max(512, _PREDICTED_VALUES // max(len(self.factors.names), 1)))
        return np.concatenate([np.empty(0), *map(self._predict, pieces)])

    def _predict(self, inputs: Inputs) -> Floats:
        numbers = inputs.numbers.clip(*self.limits[:, :, None])
        located = self.factors.locate(Inputs(numbers, inputs.codes))
        slopes, curves, products = (
            part.at(self.factors, located) for part in (self.slopes, self.curves, self.products)
        )
        familiar = slopes.clip(*self.slopes_range)
        bounded = (familiar + curves + products.clip(*self.products_range)).clip(*self.bounds)
        return np.asarray(self.centre + bounded + (slopes - familiar))

    def state(self) -> StateDict:
        return {
            "kind": "tensor_products",
            "factors": self.factors.state(),
            "centre": self.centre,
            "slopes": self.slopes.state(),
            "curves": self.curves.state(),
            "products": self.products.state(),
            "slopes_range": np.array(self.slopes_range),
            "products_range": np.array(self.products_range),
            "bounds": np.array(self.bounds),
            "limits": self.limits,
        }

    @classmethod
    def from_state(cls, state: State) -> "BlockModel":
        factors = Factors.from_state(state.part("factors"))
        return cls(
            factors=factors,
            centre=state.number("centre"),
            slopes=Surface.from_state(state.part("slopes"), factors),
            curves=Surface.from_state(state.part("curves"), factors),
            products=Surface.from_state(state.part("products"), factors),
            slopes_range=tuple(state.floats("slopes_range", 2).tolist()),
            products_range=tuple(state.floats("products_range", 2).tolist()),
            bounds=tuple(state.floats("bounds", 2).tolist()),
            limits=state.floats("limits", 2, len(factors.knots)),
        )


def block_model(
    library: TermLibrary, stage: BlockFit, coefficients: Floats, training: Inputs, target: Target
) -> BlockModel:
    """Build the model from a fit. `training` is the fold's part of the sample."""
    factors = library.factors.only(f for block in stage.blocks for f in block)
    located, scaling = factors.locate(training), stage.target
    margin = (scaling.high - scaling.low) * _NEARLY_EXACT / max(stage.noise_share, LEAST_NOISE)

    def part(wanted: Bools) -> Surface:
        columns = library.columns(list(compress(stage.blocks, wanted)))
        return columns.surface(coefficients[wanted[stage.normal.owner]])

    def span(surface: Surface, beyond: float) -> tuple[float, float]:
        heights = surface.at(factors, located)
        return float(heights.min(initial=0.0) - beyond), float(heights.max(initial=0.0) + beyond)

    is_product = np.array([len(block) > 1 for block in stage.blocks])
    is_slope = np.array([[factors.kinds[f] for f in block] == ["slope"] for block in stage.blocks])
    slopes, products = part(is_slope), part(is_product)
    return BlockModel(
        factors,
        scaling.centre,
        slopes,
        part(~is_slope & ~is_product),
        products,
        span(slopes, 0.0),
        span(products, margin),
        (scaling.low - margin, scaling.high + margin),
        line_limits(
            training.numbers, max(0.0, 1 / max(stage.noise_share, LEAST_NOISE) - 1), target
        ),
    )
