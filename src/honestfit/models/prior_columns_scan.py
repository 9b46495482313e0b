"""What the residual says about blocks that are not yet in the model.

A cell's score z = Σ w·r·column / sqrt(Σ h·column²) is about standard normal if the block is of no
use, and has variance 1 + ρ if the block has a signal-to-noise ratio ρ there. How common each
ratio is gets learned from all the candidates of a family, so that the bar is high when nearly all
are useless, and low when weak effects are everywhere.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.blocks import Block, Blocks
from honestfit.models.prior_columns_candidates import LEAST_CELL_ROWS, Catalogue

_STRENGTHS = np.r_[0.0, 0.25 * 3.0 ** np.arange(11)]
# The least expected gain, in noise variances, for a block and for each of its columns.
_LEAST_GAIN, _LEAST_GAIN_PER_COLUMN = 1.5, 0.1
_COLUMNS_PER_SLOT = 4  # a slot takes about as long as this many columns
_SMOOTH_SIBLINGS = 3


@dataclass(frozen=True)
class Offer:
    block: Block
    gain: float  # the expected fall in squared error, in noise variances
    cost: float  # in columns
    ratio: float  # noise variance over prior variance


def scan_weights(residual: Floats, w: Floats, noise: float) -> tuple[Floats, Floats]:
    """w·r and h, in units of the noise. Half of h is the row's own squared error, so that neither
    an outlier nor a noisy corner of the table can pass for an effect.
    """
    standard = residual / np.sqrt(noise)
    target = w * standard
    return target, (w + target * target) / 2


def appraise(candidates: list[Block], grids: Blocks, sums: Floats) -> list[Offer]:
    """The candidates that are expected to help, the best for their cost first."""
    owner = np.repeat(np.arange(len(candidates)), np.diff(grids.edges))
    filled = sums[:, 1] > np.where(grids.slots[owner] > 0, LEAST_CELL_ROWS / 4, 1e-6)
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
    family = 2 * np.array([len(block) for block in candidates]) + (grids.slots > 0)
    for members in np.unique(family)[:, None] == family:
        chances[members] = _posterior_chances(chances[members])
    gain = (chances * gains).sum(axis=1)
    ratio = typical / np.maximum(chances @ _STRENGTHS, _STRENGTHS[1])
    cost = widths + _COLUMNS_PER_SLOT * grids.slots
    worthy = np.flatnonzero(gain > _LEAST_GAIN + _LEAST_GAIN_PER_COLUMN * (cost - 1))
    return [Offer(candidates[k], gain[k], cost[k], ratio[k]) for k in worthy]


def _posterior_chances(likelihood: Floats) -> Floats:
    """Of each strength, with the family's mix of strengths fitted by EM from a sceptical start."""
    sceptic = np.r_[3.0, 0.1 * 0.5 ** np.arange(len(_STRENGTHS) - 1)]
    mix = sceptic
    for _ in range(30):
        mix = mix * (likelihood.T @ (1 / (likelihood @ mix))) + sceptic
    return np.asarray(likelihood * mix / (likelihood @ mix)[:, None])


def accept(
    offers: list[Offer], catalogue: Catalogue, blocks: list[Block], allowance: float = np.inf
) -> list[Offer]:
    """The best offers that fit beside `blocks`, stopping once they cost `allowance`.

    Blocks of the same predictors mostly explain the same thing, so only a few are taken at once.
    """
    taken, siblings = [], Counter[tuple[tuple[int, ...], bool]]()
    room = catalogue.room(blocks)
    # Rounding keeps equivalent blocks in one order, whatever the last digits of their sums.
    for offer in sorted(offers, key=lambda o: -round(float(np.log(o.gain / o.cost**0.6)), 6)):
        wide = offer.cost > 1
        key = catalogue.predictors(offer.block), wide
        if siblings[key] >= (1 if wide else _SMOOTH_SIBLINGS):
            continue
        if (width := catalogue.width(offer.block)) <= room:
            taken.append(offer)
            siblings[key] += 1
            room, allowance = room - width, allowance - offer.cost
            if allowance <= 0:
                break
    return taken
