"""A pair's interaction as a contrast of mean predictions, in the target's units."""

import numpy as np

from honestfit.explain.dependence import PartialDependence
from honestfit.explain.grid import grid, labels
from honestfit.results.explanation import PairContrast

_POINTS, _LEVELS = 3, 4  # the values that are tried, of a number and of a category
_ROWS = 128  # enough for two digits, since the other predictors' own effects cancel
_MANY_VALUES = 20


def along_and_by(dependence: PartialDependence, pair: tuple[int, ...]) -> tuple[int, int]:
    """Order a pair so that a number, or else the predictor with more values, comes first."""
    layout = dependence.encoding.layout

    def suits_the_axis(j: int) -> tuple[bool, int]:
        count = len(grid(layout, dependence.sample, j, _MANY_VALUES, _MANY_VALUES))
        return layout.kinds[j] != "category" and count > 2, count

    along, by = sorted(pair, key=suits_the_axis, reverse=True)
    return along, by


def contrast(dependence: PartialDependence, along: int, by: int) -> PairContrast | None:
    """Find the step in one predictor whose effect differs most between two values of another."""
    layout = dependence.encoding.layout
    steps, lines = (grid(layout, dependence.sample, j, _POINTS, _LEVELS) for j in (along, by))
    settings = [{along: step, by: line} for step in steps for line in lines]
    predictions = dependence.predict(
        dependence.model, settings, dependence.systematic_sample(_ROWS)
    )
    means = predictions.mean(axis=1).reshape(len(steps), len(lines))
    changes = means[None, :] - means[:, None]  # by the step's start, its end, and the line
    widest = np.unravel_index(np.ptp(changes, axis=2).argmax(), changes.shape[:2])
    start, end = sorted(map(int, widest))
    if start == end:
        return None
    change = changes[start, end]
    extremes = sorted((change.argmax(), change.argmin()), key=lambda line: -abs(change[line]))
    step_names, line_names = labels(layout, along, steps), labels(layout, by, lines)
    return PairContrast(
        column=layout.names[along],
        start=step_names[start],
        end=step_names[end],
        by=layout.names[by],
        changes={line_names[line]: float(change[line]) for line in extremes},
    )
