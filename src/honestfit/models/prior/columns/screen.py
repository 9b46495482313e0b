"""Screen every smooth pair and every plain triple, to find products without lower-order effects.

Matrix products make it cheap. Single precision will do: the rows are the sample's, whatever the
batches, and a block that passes is scanned again.
"""

from collections.abc import Mapping

import numpy as np

from honestfit.arrays import Floats
from honestfit.models.prior.columns.blocks import Block
from honestfit.models.prior.columns.candidates import TermLibrary
from honestfit.models.prior.columns.factors import Located

# Past these counts of factors, those of the predictors that matter most are taken.
_MOST_LINES, _MOST_CURVES, _MOST_TRIPLED = 1000, 240, 128
_MOST_FOUND = 200


def screen(
    library: TermLibrary,
    support: Mapping[Block, float],
    located: Located,
    target: Floats,
    weight: Floats,
) -> list[Block]:
    """Return the blocks that stand out from chance, given the residual's `scan_weights`."""
    factors = library.factors
    lines = library.leading(factors.of_kind("line"), support, _MOST_LINES)
    if library.order < 2 or len(lines) < 2:
        return []
    paired = sorted(lines + library.leading(factors.of_kind("curve"), support, _MOST_CURVES))
    tripled = library.leading(lines, support, _MOST_TRIPLED) if library.order > 2 else []
    pairs, energy = np.zeros((2, len(paired), len(paired)))
    triples = np.zeros((len(tripled),) * 3)
    total = weight.sum()
    for piece in factors.only(paired).pieces(located):
        residual = (target[piece.rows] / np.sqrt(total)).astype(np.float32)
        values = piece.values[paired].astype(np.float32)
        pairs += (values * residual) @ values.T
        values *= values * np.sqrt(weight[piece.rows] / total).astype(np.float32)
        energy += values @ values.T
        values = piece.values[tripled].astype(np.float32)
        for j in range(1, len(tripled) - 1):
            triples[j, :j, j + 1 :] += (values[:j] * (values[j] * residual)) @ values[j + 1 :].T
    # A triple's spread is guessed from those of its pairs; the scan has the true one.
    place = np.searchsorted(paired, tripled)
    root = np.sqrt(energy[np.ix_(place, place)]) + 1e-10
    found = _standouts(np.triu(pairs**2 / (energy + 1e-30), 1), paired)
    found += _standouts(triples**2 / (root * root[:, None] * root[:, :, None]), tripled)
    return [block for block in found if len(set(library.predictors(block))) == len(block)]


def _standouts(squared_scores: Floats, factors: list[int]) -> list[Block]:
    """Keep the scores beyond chance: the largest of m squares seldom passes 2 log m."""
    flat = squared_scores.ravel()
    places = np.flatnonzero(flat > 2 * np.log(np.count_nonzero(flat) + 10))
    places = places[np.argsort(-flat[places], kind="stable")[:_MOST_FOUND]]
    blocks = (np.unravel_index(place, squared_scores.shape) for place in places)
    return [tuple(sorted(factors[k] for k in block)) for block in blocks]
