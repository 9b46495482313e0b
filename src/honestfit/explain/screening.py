"""Finding the predictors worth measuring in a wide table, without trying each one alone."""

import numpy as np

from honestfit.data.chunk import Chunk
from honestfit.features.layout import Layout
from honestfit.models.base import Model
from honestfit.models.shapley import mixture

_GROUPS, _KEPT_GROUPS = 40, 20
# The rows that are predicted for each group, within a budget of predictors × rows.
_FEWEST_ROWS, _MOST_ROWS, _ENTRIES_PER_GROUP = 8, 48, 50_000
_ENTRIES_AT_ONCE = 1_000_000


def shortlist(layout: Layout, model: Model, rows: Chunk, rng: np.random.Generator) -> list[int]:
    """Return the 20 predictors that move the model's predictions most.

    This is group testing. Each round deals the remaining predictors into groups, lets a few rows
    swap each group's values, and keeps the half of the groups that matter more.
    """
    count = len(layout.names)
    remaining = np.arange(count)
    if count <= _KEPT_GROUPS:
        return list(range(count))
    few = rows.take(slice(int(np.clip(_ENTRIES_PER_GROUP // count, _FEWEST_ROWS, _MOST_ROWS))))
    own = model.predict(few)
    together = max(1, _ENTRIES_AT_ONCE // (count * len(few)))
    while len(remaining) > _KEPT_GROUPS:
        groups = np.array_split(rng.permutation(remaining), min(_GROUPS, len(remaining)))
        donors = rows.take(rng.integers(len(rows), size=len(few)))
        movement = []
        for first in range(0, len(groups), together):
            masks = (
                np.isin(np.arange(count), group)[:, None]
                for group in groups[first : first + together]
            )
            swapped = [mixture(layout, mask, donors, few) for mask in masks]
            predictions = model.predict(Chunk.join(swapped)).reshape(len(swapped), -1)
            movement += list(np.sum((predictions - own) ** 2, axis=1))
        remaining = np.concatenate([groups[g] for g in np.argsort(movement)[-_KEPT_GROUPS:]])
    return sorted(remaining.tolist())
