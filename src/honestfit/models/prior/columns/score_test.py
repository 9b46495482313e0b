"""A score test of the blocks that are not yet in the model, against its residual.

A column's score z = Σ w·r·column / sqrt(Σ h·column²) is about standard normal if the block is of no
use, and has variance 1 + ρ if the block has a signal-to-noise ratio ρ there. The distribution of ρ
is estimated from all candidates of a family (empirical Bayes). The bar is therefore high when
nearly all are useless, and low when weak effects are everywhere.
"""

from collections import Counter
from dataclasses import dataclass
from math import log

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.models.prior.columns.blocks import Block
from honestfit.models.prior.columns.candidates import LEAST_NODE_ROWS, TermLibrary

_STRENGTHS = np.r_[0.0, 0.25 * 3.0 ** np.arange(11)]
_LEAST_GAIN = 1.5  # the least expected gain of a block, in noise variances
# The same, as shares of the noise: on many rows, a real effect may be too small to pay its way.
_LEAST_SHARE, _LEAST_SHARE_PER_SLOT = 5e-6, 5e-5
_COLUMNS_PER_SLOT = 4  # a slot takes about as long as this many columns
_SMOOTH_SIBLINGS = 6
_FAR_BEHIND = log(10)


@dataclass(frozen=True, eq=False)
class CandidateTerm:
    """A block that passed the score test."""

    block: Block
    gain: float  # the expected fall in squared error, in noise variances
    cost: float  # in columns
    ratio: float  # noise variance over prior variance

    @property
    def priority(self) -> float:
        """Return the log gain for the cost, rounded so that equivalent blocks keep their order."""
        return round(log(self.gain) - 0.6 * log(self.cost), 6)


def scan_weights(residual: Floats, w: Floats, noise: Floats | float) -> tuple[Floats, Floats]:
    """Return w·r and h of the score's formula, in units of the noise.

    Half of h is the row's own squared error, so that neither an outlier nor a noisy corner of the
    table can pass for an effect.
    """
    standard = residual / np.sqrt(noise)
    target = w * standard
    return target, (w + target * target) / 2


def score_test(
    candidates: list[Block], slots: Ints, owner: Ints, sums: Floats, rows: int
) -> list[CandidateTerm]:
    """Return the candidates whose expected gain is worth computing them on this many rows.

    `owner` and `sums` have a row for each column: its candidate, and its sums of `scan_weights`.
    """
    filled = sums[:, 1] > np.where(slots[owner] > 0, LEAST_NODE_ROWS / 4, 1e-6)
    owner, (dot, energy) = owner[filled], sums[filled].T

    def by_block(values: Floats) -> Floats:
        return np.asarray(np.bincount(owner, values, len(candidates)), dtype=np.float64)

    widths = np.maximum(by_block(np.ones(len(owner))), 1)
    typical = by_block(energy) / widths
    squared, relative = dot * dot / energy, energy / typical[owner]
    evidence, gains = np.zeros((2, len(candidates), len(_STRENGTHS)))
    for k, strength in enumerate(_STRENGTHS[1:], 1):
        kept = 1 - 1 / (1 + strength * relative)
        evidence[:, k] = by_block(squared * kept + np.log1p(-kept)) / 2
        gains[:, k] = by_block(squared * kept * kept)
    chances = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    family = 2 * np.array([len(block) for block in candidates]) + (slots > 0)
    for members in np.unique(family)[:, None] == family:
        chances[members] = _posterior_chances(chances[members])
    gain = (chances * gains).sum(axis=1)
    ratio = typical / np.maximum(chances @ _STRENGTHS, _STRENGTHS[1])
    cost = widths + _COLUMNS_PER_SLOT * slots
    worthy = np.flatnonzero(
        gain > _LEAST_GAIN + rows * (_LEAST_SHARE + _LEAST_SHARE_PER_SLOT * slots)
    )
    return [CandidateTerm(candidates[k], gain[k], cost[k], ratio[k]) for k in worthy]


def _posterior_chances(likelihood: Floats) -> Floats:
    """Return each candidate's posterior over the strengths.

    The family's mixture of strengths is fitted by EM, from a prior that expects most to be zero.
    """
    sceptic = np.r_[3.0, 0.1 * 0.5 ** np.arange(len(_STRENGTHS) - 1)]
    mix = sceptic
    for _ in range(30):
        mix = mix * (likelihood.T @ (1 / (likelihood @ mix))) + sceptic
    return np.asarray(likelihood * mix / (likelihood @ mix)[:, None])


def accept(
    terms: list[CandidateTerm],
    library: TermLibrary,
    blocks: list[Block],
    allowance: float | None = None,
) -> list[CandidateTerm]:
    """Return the best candidates for which there is room beside `blocks`.

    Blocks of the same predictors mostly explain the same thing, so only a few are taken at once. An
    `allowance` of columns says that more rounds follow. Candidates far behind the best then wait,
    because they may only be correlated with it.
    """
    taken: list[CandidateTerm] = []
    siblings = Counter[tuple[tuple[int, ...], bool]]()
    room, spent = library.room(blocks), 0.0
    for term in sorted(terms, key=lambda term: -term.priority):
        best = taken[0] if taken else term
        if allowance is not None and (
            spent >= allowance or term.priority < best.priority - _FAR_BEHIND
        ):
            break
        wide = term.cost > 1
        key = library.predictors(term.block), wide
        if (
            siblings[key] < (1 if wide else _SMOOTH_SIBLINGS)
            and (width := library.width(term.block)) <= room
        ):
            taken.append(term)
            siblings[key] += 1
            room, spent = room - width, spent + term.cost
    return taken
