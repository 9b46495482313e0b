"""What a model's predictions rest on.

To take a predictor away without refitting, each row borrows its value from a row that the other
predictors would expect to have a similar one. So, as with a refit, a predictor that others can
stand in for costs little. Two independent borrowings give errors e₁ and e₂, and the mean of e₁e₂
is the squared error of the averaged prediction.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk, Inputs
from honestfit.evaluate.crossfit import CrossFits
from honestfit.explain.curves import main_effect, pair_effect
from honestfit.features.encoding import Encoding
from honestfit.features.rows import Rows
from honestfit.models.base import Model
from honestfit.results.audit import Effect, Importance, PairEffect
from honestfit.runtime.threads import map_list

_MOST_PREDICTORS, _MOST_IN_PAIRS, _MOST_DRAWN = 20, 6, 6
_MOST_SCREENED_CELLS = 3e7
_WIDEST_CODES = 1000
_PAIR_ROWS, _FAINT_PAIR = 300, 0.001


@dataclass(frozen=True, eq=False)
class Explanation:
    importance: tuple[Importance, ...] = ()
    pairs: tuple[Importance, ...] = ()
    effects: tuple[Effect, ...] = ()
    pair_effects: tuple[PairEffect, ...] = ()


def explain(rows: Rows, fits: CrossFits, name: str, held_out: Chunk) -> Explanation:
    encoding, names, final = rows.encoding, rows.encoding.layout.names, fits.final[name].model
    rng = np.random.default_rng(rows.splits.seed)
    # Predicting costs in proportion to the predictors, and on small tables to the rows too.
    size = int(np.clip((6_000 if rows.n <= 3000 else 30_000) // len(names), 300, 4000))
    chunk = held_out.take(rng.permutation(len(held_out))[:size])
    variance = float(np.average((chunk.y - rows.y_mean) ** 2, weights=chunk.w)) or 1.0
    chunk, donors = _with_donors(encoding, chunk, max(1, min(size, 800) // len(chunk)), rng)
    studied = _screen(encoding, final, chunk, donors)
    borrowed = [
        _borrow(encoding, chunk, {j: side}, len(chunk)) for j in studied for side in donors[j]
    ]
    stacked = Chunk.join([chunk, *borrowed])
    refitted = replace(fits, fits={name: [replace(f, held_out=None) for f in fits.fits[name]]})
    errors = (stacked.y - refitted.predictions(stacked)).reshape(-1, len(chunk))
    lost = np.average(errors[1::2] * errors[2::2] - errors[0] ** 2, axis=1, weights=chunk.w)
    ranked = sorted(zip(studied, (lost / variance).tolist(), strict=True), key=lambda x: -x[1])
    leading = [j for j, _ in ranked]
    pairs = _pairs(encoding, final, chunk, donors[:, 0], leading[:_MOST_IN_PAIRS])
    # An interaction is lost with either of its predictors, so it is worth no more than they are.
    worth = dict(ranked)
    shares = [((j, k), min(size / variance, worth[j], worth[k])) for (j, k), size in pairs.items()]
    strong = sorted((item for item in shares if item[1] > _FAINT_PAIR), key=lambda item: -item[1])
    return Explanation(
        tuple(Importance((names[j],), share) for j, share in ranked),
        tuple(Importance((names[j], names[k]), share) for (j, k), share in strong[:5]),
        tuple(main_effect(encoding, final, chunk, j) for j in leading[:_MOST_DRAWN]),
        tuple(pair_effect(encoding, final, chunk, *pair) for pair, _ in strong[:2]),
    )


def _borrow(encoding: Encoding, chunk: Chunk, donors: dict[int, Ints], rows: int) -> Chunk:
    """The first `rows` rows, with some predictors' values taken from their donors."""
    result = chunk.take(np.arange(min(rows, len(chunk))))
    for j, donor in donors.items():
        encoding.layout.values_of(result, j)[:] = encoding.layout.values_of(chunk, j)[donor[:rows]]
    return result


def _with_donors(
    encoding: Encoding, chunk: Chunk, draws: int, rng: np.random.Generator
) -> tuple[Chunk, Ints]:
    """The rows, once per draw, and each one's neighbours in the order of expected values.

    The neighbours have shape (predictors, 2, draws * rows).
    """
    expected = _expected_from_others(encoding.standardised, chunk)
    # Jitter shuffles the rows freely when the others say little.
    order = np.argsort(expected + 0.05 * rng.normal(size=(draws, *expected.shape)), axis=2)
    place, last = np.argsort(order, axis=2), len(chunk) - 1
    before = np.where(place == 0, min(2, last), place - 1)
    after = np.where(place == last, max(last - 2, 0), place + 1)
    sides = [np.hstack(list(np.take_along_axis(order, side, axis=2))) for side in (before, after)]
    return Chunk.join([chunk] * draws), np.stack(sides, axis=1)


def _expected_from_others(encoding: Encoding, inputs: Inputs) -> Floats:
    """Each predictor's leave-one-out ridge prediction from the rest, from one inverse."""
    blocks = encoding.blocks()
    expected = np.zeros((len(blocks), len(inputs)))
    if blocks[-1].stop > _WIDEST_CODES:
        return expected
    codes = encoding.codes(inputs)
    codes -= codes.mean(axis=1, keepdims=True)
    inverse = np.linalg.inv(codes @ codes.T + (1 + len(codes) / 20) * np.eye(len(codes)))
    solved = inverse @ codes
    leverage = np.einsum("ij,ij->j", solved, codes)
    for out, block in zip(expected, blocks, strict=True):
        if block.stop > block.start:
            residual = np.linalg.solve(inverse[block, block], solved[block])
            one_minus_leverage = 1 - leverage + np.einsum("ij,ij->j", residual, solved[block])
            predicted = codes[block] - residual / one_minus_leverage
            out[:] = np.linalg.eigh(predicted @ predicted.T)[1][:, -1] @ predicted
    return expected


def _screen(encoding: Encoding, model: Model, chunk: Chunk, donors: Ints) -> list[int]:
    """The predictors whose borrowing moves a few rows' predictions most."""
    count = len(donors)
    if count <= _MOST_PREDICTORS:
        return list(range(count))
    few = int(np.clip(_MOST_SCREENED_CELLS / count**2 / 50, 4, 60))
    own = model.predict(chunk.take(slice(few)))

    def moved(j: int) -> float:
        changed = _borrow(encoding, chunk, {j: donors[j, 0]}, few)
        return float(np.sum((model.predict(changed) - own) ** 2))

    movement = map_list(moved, range(count), "Weighing predictors")
    return np.argsort(movement)[: -_MOST_PREDICTORS - 1 : -1].tolist()  # type: ignore[no-any-return]


def _pairs(
    encoding: Encoding, model: Model, chunk: Chunk, donors: Ints, leading: list[int]
) -> dict[tuple[int, int], float]:
    """The variance of each pair's interaction: a quarter of that of the double difference."""
    subsets = [(), *combinations(leading, 1), *combinations(leading, 2)]
    changed = [
        _borrow(encoding, chunk, {j: donors[j] for j in each}, _PAIR_ROWS) for each in subsets
    ]
    predicted = model.predict(Chunk.join(changed)).reshape(len(subsets), -1)
    at, w = dict(zip(subsets, predicted, strict=True)), changed[0].w
    return {
        (j, k): float(np.average((at[()] - at[j,] - at[k,] + at[j, k]) ** 2, weights=w)) / 4
        for j, k in combinations(leading, 2)
    }
