"""Standard errors that hold when the noise varies from row to row, or is shared within units."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Bools, Floats
from honestfit.data.chunk import Chunk
from honestfit.evaluate.record import MAX_BUCKETS
from honestfit.features.basis import piece_slices
from honestfit.features.rows import Rows
from honestfit.models.linear.columns.system import ColumnSolution

_FEW_COPIES = 0.05  # clustering by so few would only lose HC3's small-sample correction


@dataclass(frozen=True, eq=False)
class RobustErrors:
    kind: str
    values: Floats
    defined: Bools
    degrees: int


def robust_errors(rows: Rows, solved: ColumnSolution, loadings: Floats) -> RobustErrors:
    """Return sandwich standard errors: HC3 for independent rows, and otherwise clustered by unit.

    Clustered errors have the correction G/(G - 1) · (n - 1)/(n - k) for G units and rank k.

    `loadings` maps y's coordinates on [constant, U] to the coefficients.
    """
    copies, size = rows.splits.copies, loadings.shape[1]
    few_copies = rows.splits.scheme == "copies" and copies and copies.rows < _FEW_COPIES * rows.n
    by_row = rows.splits.independent or bool(few_copies)
    buckets = min(rows.splits.by_row.rows, rows.n * 2 if rows.small else MAX_BUCKETS)

    def summarise(chunk: Chunk) -> tuple[Floats, Floats]:
        """The scores' cross-products or unit sums, and the directions of leverage one."""
        total, alone = np.zeros((size if by_row else buckets, size + 1)), np.zeros((size, size))
        for piece in map(chunk.take, piece_slices(solved.basis, len(chunk))):
            own = solved.row_spectrum(piece)[0]
            basis = np.vstack([own.constant, own.vectors])
            if by_row:
                scores = (
                    basis
                    * own.residual
                    / np.where(own.one_minus_leverage == 0, 1, own.one_minus_leverage)
                )
                total[:, :-1] += scores @ scores.T
                alone += (
                    basis[:, own.one_minus_leverage == 0] @ basis[:, own.one_minus_leverage == 0].T
                )
            else:
                np.add.at(total, piece.unit % buckets, np.vstack([basis * own.residual, piece.w]).T)
        return total, alone

    total, alone = rows.reduce(summarise, lambda a, b: (a[0] + b[0], a[1] + b[1]), "Robust errors")
    meat, degrees = total[:, :-1], rows.n - solved.rank
    if not by_row:
        units = int(np.count_nonzero(total[:, -1]))
        meat = meat.T @ meat * units / (units - 1) * (rows.n - 1) / degrees
        degrees = units - 1
    variance, unknown = (np.einsum("ij,ij->i", loadings @ m, loadings) for m in (meat, alone))
    # HC3 is 0/0 for a row of leverage one, so a coefficient that rests on one has no error.
    defined = unknown <= 1e-10 * np.einsum("ij,ij->i", loadings, loadings)
    # Residuals sum to zero in a cluster that has a term of its own, which leaves only rounding.
    defined &= variance >= 1e-18 * solved.ols_rss / rows.n * np.einsum(
        "ij,ij->i", loadings, loadings
    )
    return RobustErrors(
        "HC3" if by_row else "clustered", np.sqrt(variance.clip(0)), defined, degrees
    )
