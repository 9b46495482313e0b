"""A fold's model after one round of the search, and the tuning of its variances."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from honestfit.arrays import Floats
from honestfit.models.prior.columns.blocks import Block, Surface
from honestfit.models.prior.columns.candidates import TermLibrary
from honestfit.models.prior.columns.variances import LEAST_NOISE, NormalEquations, Posterior, step

_WIDE = 600
_TOLERATED_LOSS = 3.0


@dataclass(frozen=True, eq=False)
class TargetScaling:
    """How a fold centres the target, scales its weights to average 1, and caps gross errors."""

    centre: float
    mean_weight: float
    low: float  # the least and the greatest, once centred
    high: float
    threshold: float = np.inf  # the largest residual that is believed

    @classmethod
    def of(cls, y: Floats, w: Floats) -> "TargetScaling":
        if not len(y):
            return cls(0.0, 1.0, 0.0, 0.0)
        centre = float(np.median(y))
        return cls(centre, float(w.mean()), float(y.min()) - centre, float(y.max()) - centre)


def winsorize(centred: Floats, fitted: Floats, threshold: Floats | float) -> Floats:
    return np.minimum(np.maximum(centred, fitted - threshold), fitted + threshold)


@dataclass(frozen=True, eq=False)
class SampleFit:
    """What the passes over all rows need of a fit on the sample. It holds no cross-products."""

    cells: tuple[int, ...]
    support: dict[Block, float]
    ratios: Floats
    noise: float
    grow: bool  # whether to look for more blocks
    target: TargetScaling
    surface: Surface


@dataclass(frozen=True, eq=False)
class BlockFit:
    """Some blocks, with their normal equations and the posterior at their tuned variances."""

    blocks: list[Block]
    normal: NormalEquations
    posterior: Posterior
    target: TargetScaling

    @property
    def support(self) -> dict[Block, float]:
        amounts = np.r_[0.0, self.posterior.support[1:]]
        return dict(zip(self.blocks, amounts.tolist(), strict=True))

    @property
    def noise_share(self) -> float:
        """Return the noise's share of the centred target's sum of squares."""
        squares = self.normal.squares
        return self.posterior.noise * self.normal.rows / squares if squares else LEAST_NOISE

    @property
    def exact(self) -> bool:
        """Say whether the residual is rounding error, in which there is nothing to find."""
        return self.noise_share <= 1e4 * LEAST_NOISE

    def surface(self, library: TermLibrary, coefficients: Floats | None = None) -> Surface:
        coefficients = self.posterior.coefficients if coefficients is None else coefficients
        return library.columns(self.blocks).surface(coefficients)

    def sample_fit(
        self, library: TermLibrary, cells: tuple[int, ...], *, grow: bool = True
    ) -> SampleFit:
        return SampleFit(
            cells,
            self.support,
            self.posterior.ratios,
            self.posterior.noise,
            grow and not self.exact,
            self.target,
            self.surface(library),
        )

    def pruned(self) -> tuple[list[Block], NormalEquations, Floats]:
        """Return the blocks, their sums and their ratios, less those whose variance heads for 0.

        A block that the rows pin down stays even without support: its variance is only too large.
        """
        freedom, widths = self.posterior.freedom, np.bincount(self.normal.owner)
        kept = (self.posterior.support >= 0) | (freedom >= widths / 2)
        kept[0] = True
        return (
            list(compress(self.blocks, kept)),
            self.normal.only(kept),
            self.posterior.ratios[kept],
        )


def tune(
    blocks: list[Block], normal: NormalEquations, ratios: Floats, target: TargetScaling
) -> BlockFit:
    """Learn the variances. Wide models take fewer steps, since a step costs the width cubed."""
    stage = BlockFit(blocks, normal, step(normal, ratios), target)
    for _ in range(3 if len(normal.owner) < _WIDE else 1):
        blocks, normal, ratios = stage.pruned()
        posterior = step(normal, ratios)
        if posterior.log_evidence < stage.posterior.log_evidence - _TOLERATED_LOSS:
            # Blocks that stand in for each other look idle one by one, and cannot all go.
            blocks, normal = stage.blocks, stage.normal
            posterior = step(normal, stage.posterior.ratios)
        stage = BlockFit(blocks, normal, posterior, target)
    return stage
