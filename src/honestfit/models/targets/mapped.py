"""A learner that fits a score by least squares, and maps it to what the loss asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner
from honestfit.models.composition import fit_by_choice, fit_once
from honestfit.models.targets.links import Link, LinkName, MappedModel, ScoreMap
from honestfit.runtime.threads import map_list

MapFitter = Callable[[Link, Floats, Floats, Floats], ScoreMap]

_LINKED: Shared[Link, Rows] = Shared("the rows with the response of a link as their target")
_MAP_ROWS = 10_000  # plenty for a map of nine numbers


@dataclass(frozen=True)
class Mapped:
    """`learner` fits the response of a link, and `fit_map` leads from its score to the target.

    The map is fitted to the training rows' own scores. The learners here shrink, so held-out scores
    give no better map, and would cost inner folds.
    """

    learner: Learner
    link: LinkName
    fit_map: MapFitter
    unit: float | None = None  # of log1p; by default each fold learns it

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        links = [self._link(rows, fold) for fold in folds]
        return fit_by_choice(folds, links, partial(self._fit_with, rows))

    def _link(self, rows: Rows, fold: Fold) -> Link:
        if self.link != "log1p":
            return Link(self.link)
        return Link("log1p", self.unit or _unit(rows.sample.y[rows.sample.in_cells(fold.train)]))

    def _fit_with(self, rows: Rows, link: Link, folds: list[Fold]) -> list[Fit]:
        def mapped(job: tuple[Fold, Fit]) -> Fit:
            fold, fit = job
            train = rows.sample.only(fold.train)
            train = train.take(slice(None, None, 1 + len(train) // _MAP_ROWS))
            scores = fit.model.predict(train)
            score_map = self.fit_map(link, scores, train.y, train.w / train.w.mean())
            held_out = None if fit.held_out is None else score_map(fit.held_out)
            return replace(fit, model=MappedModel(fit.model, score_map), held_out=held_out)

        fits = fit_once(self.learner, _linked_rows(rows, link), folds)
        return map_list(mapped, list(zip(folds, fits, strict=True)), "Mapping scores")


def _linked_rows(rows: Rows, link: Link) -> Rows:
    if link.name != "log1p":
        return rows
    if link not in (linked := rows.shared[_LINKED]):
        linked[link] = rows.derived(link.with_response)
    return linked[link]


def _unit(y: Floats) -> float:
    """Return the unit of log(1 + y / unit).

    With zeros it is half the median of the other values. Without, it lies under nearly all values,
    which makes the link a plain logarithm. It is rounded to the least positive value times a power
    of 2, which follows any change of units and yet is the same in most folds.
    """
    if not len(positive := y[y > 0]):
        return 1.0
    unit = np.median(positive) / 2 if len(positive) < len(y) else np.quantile(y, 0.01) / 4
    least = np.log2(positive.min())
    return float(2 ** (least + np.round(np.log2(unit) - least)))
