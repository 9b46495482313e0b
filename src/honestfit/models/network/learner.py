"""Training the network, averaged over inner folds and stopped by its out-of-fold loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.features.scaling import Scaling
from honestfit.linalg.soap import Soap
from honestfit.models.base import Fit, Tuning
from honestfit.models.cross_fitting import cross_fitted
from honestfit.models.held_rows import held_rows, lack_of_room, scaled_rows, winsorized
from honestfit.models.network.layers import Layers
from honestfit.models.network.model import NetworkModel, OutputMap
from honestfit.models.trees.objectives import OBJECTIVES, ObjectiveName

_STAGES = (0.05, 0.12, 0.25, 0.5, 0.75, 1.0)  # as shares of all the steps
_HIDDEN = (48, 48, 48)
_WAVES_PER_COLUMN, _MOST_WAVES = 4, 128
_BATCH, _STEPS_PER_ROOT_ROW, _WARM_UP_STEPS = 128, 13, 10
_RATE, _WAVE_RATE, _WEIGHT_DECAY = 0.02, 0.005, 0.02
_FEWEST_ROWS = 450  # to train on
_BYTES_PER_COLUMN = 32_000  # in the first layers of all the folds' networks and their stages


def suits_network(rows: Rows, fold: Fold) -> bool:
    """Say whether there are enough rows for a network to add anything, and room for its weights."""
    needed = _BYTES_PER_COLUMN * Scaling.most_columns(rows.encoding.layout)
    return rows.size(fold.train) >= _FEWEST_ROWS and needed <= rows.memory


@dataclass(frozen=True)
class Network:
    """Three hidden layers, trained by SOAP for a number of steps that grows as √rows.

    `objective` has the meaning that it has for `Trees`.
    """

    objective: ObjectiveName = "squared"

    patience: ClassVar[int] = 2

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        tuning = Tuning(left_out=lack_of_room(rows))
        return [Fit(each.model, tuning) for each in cross_fitted(self, rows, folds)]

    def loss(self, truth: Floats, predicted: Floats) -> Floats:
        return OBJECTIVES[self.objective].loss(truth, predicted)

    def stages(self, rows: Rows, cells: tuple[int, ...]) -> Iterator[NetworkModel]:
        """Yield the network as training goes on, with its weights averaged over recent steps."""
        held, (scaling, scaled) = held_rows(rows), scaled_rows(rows)
        objective, places = OBJECTIVES[self.objective], np.flatnonzero(held.in_cells(cells))
        y, w = winsorized(held.y[places]), held.w[places] / held.w[places].mean()
        sd = float(y.std()) or 1.0
        linked = self.objective in ("poisson", "logistic")
        output_map = OutputMap(self.objective, objective.start(y, w), 1.0 if linked else sd)
        rng = np.random.default_rng([rows.splits.seed, *cells])
        layers = Layers.random(scaling.width, _waved(scaling), _HIDDEN, rng)
        rates = [_WAVE_RATE] + [_RATE] * len(layers.matrices)
        soap = Soap(layers.arrays, rates, _WEIGHT_DECAY, unrotated=1)
        steps = int(_STEPS_PER_ROOT_ROW * np.sqrt(len(y)))
        ends = {max(1, int(share * steps)) for share in _STAGES}
        for step, batch in zip(range(1, steps + 1), _batches(len(y), rng), strict=False):
            output, trace = layers.forward(scaled, places[batch])
            slope = objective.derivatives(y[batch], output_map(output))[0]
            by_output = slope * w[batch] / (-sd * len(batch))
            pace = min(1.0, step / _WARM_UP_STEPS, 1.6 * (1 - step / steps) + 0.02)
            soap.step(layers.backward(trace, by_output), pace)
            if step in ends:
                averaged = Layers.of(layers.waved, soap.averages())
                yield NetworkModel(scaling, averaged, output_map, y.min(), y.max())


def _waved(scaling: Scaling) -> Ints:
    """Return the column of each wave. Numbers with only a few values need none."""
    varied = scaling.many_valued
    return np.tile(varied, min(_WAVES_PER_COLUMN, _MOST_WAVES // max(len(varied), 1)))


def _batches(rows: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Yield batches of at most half the rows for ever, shuffling anew after each pass."""
    size = max(1, min(_BATCH, rows // 2))
    while True:
        yield from rng.permutation(rows)[: rows - rows % size].reshape(-1, size)
