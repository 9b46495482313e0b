"""Inner folds that many outer folds share.

The cells are dealt into five parts, and an inner fit trains on whole parts. The fit that leaves out
parts i and j then serves both the outer fold that tests i and the one that tests j, so nested
cross-validation takes 15 fits, where ten outer folds with five inner ones each would take 55.
"""

import numpy as np

from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.held_rows import held_rows

PARTS, _FOLDS_UNDER_TIME = 5, 2


def whole_parts(rows: Rows, fold: Fold) -> Fold:
    """Return the fold's training cells, less those whose part it does not hold whole.

    Cells are kept if dropping them would cost more than a part's worth of the fold, or under time.
    """
    broken = {cell % PARTS for cell in rows.everything.train if cell not in fold.train}
    cells = tuple(cell for cell in fold.train if cell % PARTS not in broken)
    costly = rows.size(cells) < (1 - 1 / PARTS) * rows.size(fold.train)
    return Fold(fold.train if costly or rows.splits.scheme == "time" else cells)


def inner_folds(rows: Rows, fold: Fold) -> list[Fold]:
    """Return the folds that each test one part of `whole_parts`. There may be none."""
    cells = whole_parts(rows, fold).train
    if rows.splits.scheme == "time":
        folds = rows.splits.inner(fold, _FOLDS_UNDER_TIME)
    else:
        parts = [tuple(c for c in cells if c % PARTS == part) for part in range(PARTS)]
        folds = [Fold(tuple(c for c in cells if c not in part), part) for part in parts]
    sizes = np.bincount(held_rows(rows).cell, minlength=len(rows.cell_sizes))
    return [f for f in folds if sizes[list(f.train)].sum() > 1 and sizes[list(f.test)].any()]
