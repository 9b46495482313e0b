"""Predictions row by row."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from honestfit.arrays import Floats
from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult, Rung
from honestfit.results.scores import Points, ScoreResult, Scores
from honestfit.views import numbers
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing
from honestfit.views.wording import ladder, names, scores

DOTS = "dots"  # the id of a panel's points in SVG
Limits = tuple[float, float]


class Cloud(NamedTuple):
    """The points of a scatter plot: one model's predictions on one set of rows."""

    model: str
    rows: str
    target: str
    points: Points
    scores: Scores
    colour: str

    @property
    def score(self) -> str:
        return f"{self.rows}: {names.scaled(self.scores)} {numbers.r2(self.scores.r2)}"


def of_rung(result: LadderResult, rung: Rung, part: str) -> Cloud | None:
    """Return a rung's predictions and scores on one part of the rows, if it has any."""
    found, points = rung.scores_on(part), rung.points.get(part)
    if found is None or points is None or not len(points.truth):
        return None
    rows, target = names.rows(result, part), names.target(result.run)
    return Cloud(names.model(rung.order), rows, target, points, found, style.PARTS[part]["color"])


def rung_pairs(result: LadderResult) -> dict[int, tuple[Cloud, Cloud]]:
    """Return, by order, each rung's points on its own rows and on held-out rows."""
    part = ladder.shown_part(result)
    both = {r.order: (of_rung(result, r, "train"), of_rung(result, r, part)) for r in result.ladder}
    return {order: (own, new) for order, (own, new) in both.items() if own and new}


def held_out(result: LadderResult | ScoreResult) -> Cloud | None:
    """Return the predictions that the verdict is about."""
    if isinstance(result, ScoreResult):
        name = result.best
        points = result.points[name]
        if not len(points.truth):  # the rows that are kept for figures may all lack a truth
            return None
        return Cloud(name, "these rows", result.truth, points, result[name], style.BLUE)
    if isinstance(result, AuditResult):
        model, target = result.returned, names.target(result.run)
        return Cloud(model.label, "held-out rows", target, result.points, model.cv, style.BLUE)
    best = result.picks.get("loo")
    return None if best is None else of_rung(result, result.rung(best), ladder.shown_part(result))


def predictions(result: LadderResult | ScoreResult) -> Drawing | None:
    """Draw held-out predictions against the truth, beside their residuals."""
    if (cloud := held_out(result)) is None:
        return None
    caption = (
        f"Predictions by {cloud.model} ({cloud.rows}{_sample(cloud)}). Perfect ones would lie on "
        "the dashed lines. A bend or a fan in the residuals shows where the model misses."
    )
    title = names.capital(cloud.score)
    panels = [partial(against_truth, cloud, limits(cloud), title), partial(_residuals, cloud)]
    return Drawing(scores.misses(cloud.scores, cloud.target).heading, caption, panels)


def residuals(result: LadderResult | ScoreResult) -> Drawing | None:
    """Draw held-out residuals against the predictions."""
    both = predictions(result)
    return None if both is None else both._replace(panels=both.panels[1:])


def fits(result: LadderResult) -> Drawing | None:
    """Draw predictions against the truth for the lowest and highest rung, in and out of sample."""
    pairs = rung_pairs(result)
    if not pairs:
        return None
    ends = limits(*pairs[min(pairs)])
    panels = [
        partial(against_truth, c, ends, f"Order {order}, {c.score}")
        for order in sorted({min(pairs), max(pairs)})
        for c in pairs[order]
    ]
    caption = "The simplest rung and the richest, on the rows they were fitted to and on others."
    return Drawing(ladder.lesson(result).heading, caption, panels, height=3.3)


def limits(*clouds: Cloud) -> Limits:
    """Return limits from the true values alone, so that a wild prediction cannot stretch them."""
    truth = np.concatenate([cloud.points.truth for cloud in clouds])
    low, high = float(truth.min()), float(truth.max())
    margin = 0.15 * (high - low) or max(abs(high), 1.0)
    return low - margin, high + margin


def clipped(values: Floats, ends: Limits) -> tuple[Floats, str]:
    """Clip values to the axes, and return them with a note that counts those that were clipped."""
    outside = int(np.count_nonzero((values < ends[0]) | (values > ends[1])))
    note = f"{outside:,} beyond the edge" if outside else ""
    return np.clip(values, *ends), note


def against_truth(cloud: Cloud, ends: Limits, title: str, ax: Axes, noted: bool = True) -> None:
    """Draw one panel of predictions against the truth, with the line of equality."""
    style.frame(ax, title, f"actual {cloud.target}", "predicted", grid="xy")
    predicted, note = clipped(cloud.points.predicted, ends)
    ax.plot(ends, ends, zorder=3, **style.REFERENCE)
    _dots(ax, cloud, cloud.points.truth, predicted, note if noted else "")
    ax.set(xlim=ends, ylim=ends)


def _residuals(cloud: Cloud, ax: Axes) -> None:
    style.frame(ax, "Residuals", f"predicted {cloud.target}", "actual − predicted", grid="xy")
    ax.axhline(0, zorder=3, **style.REFERENCE)
    points = cloud.points
    _dots(ax, cloud, points.predicted, points.truth - points.predicted, "")


def _dots(ax: Axes, cloud: Cloud, x: Floats, y: Floats, note: str) -> None:
    size, alpha = (3.2, 0.35) if len(x) > 600 else (4.2, 0.55)
    ax.plot(
        x, y, "o", color=cloud.colour, markersize=size, alpha=alpha, markeredgewidth=0,
        clip_on=False, in_layout=False, gid=DOTS,
    )  # fmt: skip
    style.plain_ticks(ax.xaxis, ax.yaxis)
    if note:
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        ax.annotate(note, (1, 0), (-2, 9), "axes fraction", ha="right", bbox=backing, **style.NOTE)


def _sample(cloud: Cloud) -> str:
    drawn = len(cloud.points.truth)
    return f"; {drawn:,} of {cloud.scores.n:,} drawn" if drawn < cloud.scores.n else ""
