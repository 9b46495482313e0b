"""Two scatter plots drawn once, and where their points go at every order."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from honestfit.results.ladder import LadderResult
from honestfit.results.scores import Points
from honestfit.views.plotting import scatter
from honestfit.views.plotting.scatter import Cloud, Limits
from honestfit.views.report import pictures
from honestfit.views.wording import names

_MOST_POINTS = 500  # as many as a phone can move smoothly
_HEIGHT = 3.5


class Frame(NamedTuple):
    """One panel at one order."""

    score: str
    note: str
    heights: list[float]  # of the points, in the SVG's units


class Slider(NamedTuple):
    """The panels as first drawn, and what the page's script needs in order to move them."""

    orders: list[int]
    labels: list[str]
    panels: list[Markup]
    frames: list[list[Frame]]  # by panel, then by order


def slider(result: LadderResult) -> Slider | None:
    """Build the slider, if at least two rungs have predictions for the same rows."""
    pairs = {
        order: tuple(map(_thinned, pair)) for order, pair in scatter.rung_pairs(result).items()
    }
    first = next(iter(pairs.values()), ())
    # A point can only move between rungs that hold the same rows.
    pairs = {order: pair for order, pair in pairs.items() if all(map(_same_rows, pair, first))}
    if len(pairs) < 2:
        return None
    ends = scatter.limits(*first)
    panels, frames = [], []
    for side, cloud in enumerate(first):
        ax = pictures.draw(partial(scatter.against_truth, cloud, ends, "", noted=False), _HEIGHT)
        description = f"Predicted against actual {cloud.target}: {cloud.rows}"
        panels.append(pictures.as_svg(ax, f"slider{side}", description))
        frames.append([_frame(pair[side], ends, ax) for pair in pairs.values()])
    rungs = map(result.rung, pairs)
    labels = [
        f"{names.capital(names.rung(r.order))}: {names.counted(r.n_coefficients, 'coefficient')} "
        f"for {names.counted(result.rows.train, 'row')}"
        for r in rungs
    ]
    return Slider(list(pairs), labels, panels, frames)


def _thinned(cloud: Cloud) -> Cloud:
    step = math.ceil(len(cloud.points.truth) / _MOST_POINTS)
    return cloud._replace(points=Points(cloud.points.truth[::step], cloud.points.predicted[::step]))


def _same_rows(cloud: Cloud, other: Cloud) -> bool:
    same = np.array_equal(cloud.points.truth, other.points.truth)
    return same and bool(np.isfinite(cloud.points.predicted).all())


def _frame(cloud: Cloud, ends: Limits, ax: Axes) -> Frame:
    predicted, note = scatter.clipped(cloud.points.predicted, ends)
    share = (predicted - ends[0]) / (ends[1] - ends[0])
    box = ax.get_position()
    heights = (1 - box.y0 - share * box.height) * _HEIGHT * pictures.POINTS_PER_INCH
    return Frame(names.capital(cloud.score), note, heights.round(1).tolist())
