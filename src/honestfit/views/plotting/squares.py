"""R² as areas: each row's squared miss, from the mean and from the fit."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from honestfit.arrays import Floats
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import Points, ScoreResult
from honestfit.views import numbers
from honestfit.views.plotting import scatter, style
from honestfit.views.plotting.drawing import Drawing
from honestfit.views.plotting.scatter import Cloud
from honestfit.views.wording import names, scores

_ROWS = 12  # more squares than this hide each other
_SHAPE = 1.35  # a panel's width over its height


def squares(result: LadderResult | ScoreResult) -> Drawing | None:
    """Draw a few rows' squared errors as areas, around the mean and around the fit."""
    clouds = clouds_of(result)
    if not clouds or clouds[0].scores.tss <= 0:
        return None
    sums = [f"{scores.residual_sum(cloud.scores)} ({cloud.rows})" for cloud in clouds]
    caption = (
        "Each square is one row's miss, squared. Only a few rows are drawn, but the sums are "
        f"over all rows. Residuals {names.listed(sums)}."
    )
    panels = [
        partial(_panel, cloud, around_fit) for cloud in clouds for around_fit in (False, True)
    ]
    last = clouds[-1]
    finding = scores.squares(last.scores, last.model, last.rows).heading
    return Drawing(finding, caption, panels, height=3.5)


def clouds_of(result: LadderResult | ScoreResult) -> list[Cloud]:
    """Return the simplest rung's points in and out of sample, or the best scored prediction's."""
    if isinstance(result, ScoreResult):
        return [cloud] if (cloud := scatter.held_out(result)) else []
    return list(next(iter(scatter.rung_pairs(result).values()), ()))


def _panel(cloud: Cloud, around_fit: bool, ax: Axes) -> None:
    points, found = cloud.points, cloud.scores
    rows = _typical_rows(points)
    x, y, mean = points.predicted[rows], points.truth[rows], float(points.truth.mean())
    shapes = [_corners(x, y, np.full_like(y, mean)), _corners(x, y, x)]
    name, total = (
        ("RSS around the fit", found.rss) if around_fit else ("TSS around the mean", found.tss)
    )
    title = f"{name}: {numbers.amount(total, found.tss, 4)}"
    style.frame(ax, title, f"prediction ({cloud.rows})", f"actual {cloud.target}", grid="")
    colour = style.BLUE if around_fit else style.ORANGE
    look: style.Look = {
        "facecolors": to_rgba(colour, 0.18),
        "edgecolors": colour,
        "linewidths": 0.8,
    }
    ax.add_collection(PolyCollection(list(shapes[1] if around_fit else shapes[0]), **look))
    ax.plot(x, y, "o", color=style.INK, markersize=4, zorder=3)
    # Both panels get the same limits and equal units, so that their areas can be compared.
    corners = np.concatenate(shapes).reshape(-1, 2)
    centre, extent = (corners.max(0) + corners.min(0)) / 2, np.ptp(corners, axis=0)
    half = 0.54 * max(extent[0] / _SHAPE, extent[1]) * np.array([_SHAPE, 1]) + 1e-9 * abs(mean)
    across, up = zip(centre - half, centre + half, strict=True)
    ax.plot(across, across if around_fit else (mean, mean), color=colour, linewidth=1.6)
    ax.set(xlim=across, ylim=up, aspect="equal")
    style.plain_ticks(ax.xaxis, ax.yaxis)


def _typical_rows(points: Points) -> list[int]:
    """Pick rows from low predictions to high, with a fair mix of small and large errors."""
    misses = np.abs(points.truth - points.predicted)
    slices = np.array_split(np.argsort(points.predicted, kind="stable"), min(_ROWS, len(misses)))
    # Steps of 5 visit each of the twelve ranks once, in no visible order.
    ranks = ((5 * np.arange(_ROWS) + 3) % _ROWS + 0.5) / _ROWS
    return [
        int(rows[np.argsort(misses[rows])[int(rank * len(rows))]])
        for rows, rank in zip(slices, ranks, strict=False)
    ]


def _corners(x: Floats, y: Floats, guess: Floats) -> Floats:
    """Return the squares' corners in shape (rows, 4, 2), on the side away from the diagonal."""
    far = x - (y - guess)
    return np.array([(x, y), (x, guess), (far, guess), (far, y)]).transpose(2, 0, 1)
