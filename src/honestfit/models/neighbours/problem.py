"""One fold's rows as the neighbours see them, and which of them may predict which."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Bools, Floats, Ints, Singles
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.held_rows import held_rows, scaled_rows, truncated_weights, winsorized
from honestfit.models.neighbours.model import Support
from honestfit.models.neighbours.parameters import Parameters
from honestfit.models.neighbours.search import NeighbourIndex

_MOST_COLUMNS, _SCREENED_ROWS = 48, 10_000
_FOLDS_OF_RELATIVES = 5


@dataclass(frozen=True, eq=False)
class Problem:
    """The training rows of a fold, with a standardised target."""

    places: Ints  # among `held_rows`
    chosen: Ints  # among the scaled columns
    columns: Singles  # (rows, chosen columns and then the baseline)
    y: Floats
    weights: Singles  # with a mean of 1
    centre: float
    spread: float
    # Where rows are related: some rows that may be neighbours, and a mask of their queries.
    separations: list[tuple[Ints, Bools]] | None

    @classmethod
    def of(cls, rows: Rows, fold: Fold, baseline: Floats | None) -> "Problem":
        """Take the fold's training rows. With a baseline, take only those for which it is known."""
        held, scaled = held_rows(rows), scaled_rows(rows)[1]
        usable = held.in_cells(fold.train)
        places = np.flatnonzero(usable if baseline is None else usable & ~np.isnan(baseline))
        w = truncated_weights(rows)[places]
        w /= w.mean()
        y = winsorized(held.y[places])
        centre = float(np.average(y, weights=w))
        spread = float(np.sqrt(np.average((y - centre) ** 2, weights=w))) or 1.0
        y = (y - centre) / spread
        standard = np.zeros(len(y)) if baseline is None else (baseline[places] - centre) / spread
        screened = spread_out(np.arange(len(y)), _SCREENED_ROWS)
        chosen = _most_related(scaled[places[screened]], y[screened])
        columns = np.empty((len(y), len(chosen) + 1), dtype=np.float32)
        columns[:, :-1], columns[:, -1] = scaled[np.ix_(places, chosen)], standard
        separations = None
        if not rows.splits.independent:
            inner, cell = rows.splits.inner(fold, _FOLDS_OF_RELATIVES), held.cell[places]
            pairs = [(np.flatnonzero(np.isin(cell, f.train)), np.isin(cell, f.test)) for f in inner]
            separations = [pair for pair in pairs if len(pair[0]) and pair[1].any()]
        weights = np.maximum(w, 1e-12).astype(np.float32)
        return cls(places, chosen, columns, y, weights, centre, spread, separations)

    @property
    def baseline(self) -> Singles:
        return self.columns[:, -1]

    @property
    def _queries(self) -> Ints:
        """The rows that other rows may predict. Under time, the earliest are not among them."""
        if self.separations is None:
            return np.arange(len(self.y) if len(self.y) > 1 else 0)
        return np.flatnonzero(sum(tested for _, tested in self.separations))

    @property
    def checking(self) -> Ints:
        """A quarter of the queries, whose errors stop the descent and weigh the blend."""
        queries = self._queries
        return queries.compress(self.places[queries] % 4 == 0)

    @property
    def steering(self) -> Ints:
        """The other queries, whose errors give the gradients."""
        return np.setdiff1d(self._queries, self.checking, assume_unique=True)

    def initial(self) -> Parameters:
        unexplained = np.average((self.y - self.baseline) ** 2, weights=self.weights)
        return Parameters.initial(self.columns.shape[1], float(unexplained))

    def support(self, parameters: Parameters) -> Support:
        points = parameters.warp.points(self.columns)
        residuals = self.y - parameters.trust * self.baseline
        return Support(points, self.baseline.copy(), residuals, self.weights)

    def neighbours(self, points: Singles, queries: Ints, count: int) -> Ints:
        """Return up to `count` neighbours for each query: not itself, a relative or its future."""
        if self.separations is None:
            count = min(count, len(points) - 1)
            found = NeighbourIndex.of(points).nearest(points[queries], count + 1)
            others = found != queries[:, None]
            others[others.all(axis=1), -1] = False
            return np.asarray(found[others].reshape(-1, count))
        count = min(count, *(len(allowed) for allowed, _ in self.separations))
        found = np.empty((len(queries), count), dtype=np.int64)
        for allowed, tested in self.separations:
            index, asked = NeighbourIndex.of(points[allowed]), tested[queries]
            found[asked] = allowed[index.nearest(points[queries[asked]], count)]
        return found

    def predict(
        self, parameters: Parameters, support: Support, queries: Ints, neighbours: Ints
    ) -> Floats:
        """Predict the standardised target of some of these rows from their neighbours."""
        baseline = self.baseline[queries]
        kriged = support.krige(parameters.kernel, neighbours, support.points[queries], baseline)
        return np.asarray(parameters.trust * baseline + kriged)


def spread_out(rows: Ints, most: int) -> Ints:
    """Return at most `most` of these rows, evenly spaced."""
    return rows[:: max(1, -(-len(rows) // most))]


def _most_related(columns: Singles, y: Floats) -> Ints:
    """Return the columns that vary. Of too many, keep those that say most about y or its size."""
    varying = np.flatnonzero(np.ptp(columns, axis=0))
    if len(varying) <= _MOST_COLUMNS:
        return varying
    centred = columns[:, varying] - columns[:, varying].mean(axis=0)
    relevance = np.zeros(len(varying))
    for values in (centred, centred**2 - np.mean(centred**2, axis=0)):
        relevance += (y @ values) ** 2 / np.maximum((values**2).sum(axis=0), 1e-9)
    return np.sort(varying[np.argsort(-relevance)[:_MOST_COLUMNS]])
