"""Scores against the order of the ladder."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from honestfit.arrays import Floats
from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult, Rung
from honestfit.results.scores import Scores
from honestfit.views import numbers
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing
from honestfit.views.tabulation.cells import MEASURES
from honestfit.views.tabulation.ladder import parts
from honestfit.views.wording import candidates, ladder, names

# Errors below this share of the target's spread would stretch a log axis for nothing.
_EXACT = 1e-4


class _Line(NamedTuple):
    part: str
    label: str
    values: Floats


def r2(result: LadderResult) -> Drawing | None:
    """Draw each rung's R² on its own rows and on held-out rows, against its order."""
    if not ladder.r2_by_order(result, "train"):
        return None
    caption = "R² by the highest order of interaction. The dashed line at 1 is a perfect fit."
    finding = ladder.flexibility(result).heading
    return Drawing(finding, caption + _extras(result), [partial(_r2_panel, result)], height=4.0)


def error(result: LadderResult) -> Drawing | None:
    """Draw each rung's RMSE and MAE against its order, unless every fit is exact."""
    exact = _exact_below(result)
    if not exact or not any((line.values > exact).any() for line in _lines(result, "rmse")):
        return None
    caption = (
        "Root mean squared error and mean absolute error by order. On these log axes, equal "
        "steps are equal ratios."
    )
    panels = [partial(_error_panel, result, measure) for measure in ("rmse", "mae")]
    return Drawing(ladder.lesson(result).heading, caption + _extras(result), panels, height=4.0)


def _extras(result: LadderResult) -> str:
    """Explain the bands and the level line, if the figure has them."""
    said = ""
    if result.repeats:
        said += f" Bands span the middle 80% of {result.repeats.splits:,} repeated splits, "
        said += f"each fitted to {1 - result.repeats.test_size:.0%} of the rows."
    if isinstance(result, AuditResult):
        said += f" The solid level line is {result.recommended.label}."
    return said


def _r2_panel(result: LadderResult, ax: Axes) -> None:
    _draw(result, "r2", ax)
    ax.axhline(1, **style.REFERENCE)
    low = min(float(ax.dataLim.y0), 0.95)
    if low < -1:
        _squeeze_below_zero(ax, low)
    else:
        style.plain_ticks(ax.yaxis, most=6)
        ax.set_ylim(low - 0.1 * (1 - low), 1 + 0.05 * (1 - low))
    if low < -0.05:
        ax.axhspan(ax.get_ylim()[0], 0, color=style.WASH, linewidth=0, zorder=0)
        ax.axhline(0, color=style.MUTED, linewidth=0.8)
        ax.set_ylabel(
            "below 0: worse than the mean" + (", log scale" if low < -1 else ""), loc="bottom"
        )


def _squeeze_below_zero(ax: Axes, low: float) -> None:
    """Keep 0 to 1 linear, and give everything below a logarithmic two fifths of the axis."""
    rate = 0.6 / math.log1p(-low)

    def forward(values: ArrayLike) -> Floats:
        r2 = np.asarray(values, dtype=float)
        return np.where(r2 < 0, -rate * np.log1p(np.abs(r2)), r2)

    def inverse(values: ArrayLike) -> Floats:
        height = np.asarray(values, dtype=float)
        return np.where(height < 0, -np.expm1(np.clip(-height / rate, 0, 700)), height)

    ax.set_yscale("function", functions=(forward, inverse))
    ax.set_ylim(float(inverse(-0.76)), 1.07)
    decades = int(math.log10(-ax.get_ylim()[0])) + 1
    below = [-(10.0**power) for power in range(0, decades, math.ceil(decades / 4))]
    if decades == 1:
        below += [tick for tick in (-2.0, -5.0) if tick > ax.get_ylim()[0]]
    ticks = [tick for tick in below if forward(tick) < -0.09] + [0, 0.25, 0.5, 0.75, 1]
    ax.set_yticks(ticks, [style.tick_label(tick) for tick in ticks])


def _error_panel(result: LadderResult, measure: str, ax: Axes) -> None:
    exact, lines = _exact_below(result), _lines(result, measure)
    values = np.concatenate([line.values for line in lines])
    floor = 0.0
    if (values <= exact).any():  # a log axis has no 0, so exact fits go a decade below the rest
        floor = float(values[values > exact].min(initial=exact / _EXACT)) / 10
    ax.set_yscale("log")
    _draw(result, measure, ax, floor)
    for rung, value in zip(_fitted(result), lines[0].values, strict=True):
        if value <= exact:
            ax.annotate("≈ 0", (rung.order, floor), (3, 6), **style.NOTE)
    style.log_ticks(ax.yaxis)


def _exact_below(result: LadderResult) -> float:
    """Return the error below which a fit counts as exact."""
    scores = (rung.train for rung in result.ladder if rung.train)
    return _EXACT * max((math.sqrt(each.tss / each.n) for each in scores), default=0.0)


def _draw(result: LadderResult, measure: str, ax: Axes, floor: float = -math.inf) -> None:
    """Draw one measure against the order. No value is drawn below `floor`."""
    rungs = _fitted(result)
    orders = [rung.order for rung in rungs]
    title = f"{MEASURES[measure]} of {names.target(result.run)}"
    style.frame(ax, title, "order, and number of coefficients")
    handles: list[Artist] = []
    for part, label, values in _lines(result, measure):
        look = {"markersize": 5.5, "linewidth": 1.8, **style.PARTS[part]}
        handles += ax.plot(orders, np.maximum(values, floor), label=label, zorder=3, **look)
    handles += _bands(result, measure, ax, floor)
    if isinstance(result, AuditResult):
        handles += _recommended(result, measure, ax, floor)
    step = math.ceil(len(rungs) / 7)
    ticks = [f"{rung.order}\n{_brief(rung.n_coefficients)}" for rung in rungs]
    ax.set_xticks(orders[::step], ticks[::step])
    ax.set_xlim(orders[0] - 0.35, orders[-1] + 0.35)
    _mark_p_equals_n(rungs, ax)
    style.legend(ax, handles)


def _fitted(result: LadderResult) -> list[Rung]:
    return [rung for rung in result.ladder if rung.train]


def _lines(result: LadderResult, measure: str) -> list[_Line]:
    """Return a line for each part of the rows, and one for the rungs' ridges."""

    def along(pick: Callable[[Rung], Scores | None]) -> Floats:
        return np.array([getattr(pick(rung), measure, None) for rung in _fitted(result)], float)

    lines = [
        _Line(part, names.rows(result, part), along(partial(Rung.scores_on, part=part)))
        for part in parts(result)
    ]
    shown = ladder.shown_part(result)
    ridge = along(lambda rung: getattr(rung.shrunk, shown, None))
    lines.append(_Line("ridge", f"ridge, {names.rows(result, shown)}", ridge))
    return [line for line in lines if np.isfinite(line.values).any()]


def _bands(result: LadderResult, measure: str, ax: Axes, floor: float) -> list[Artist]:
    """Draw the spread of a measure over repeated splits."""
    handles: list[Artist] = []
    for part in ("train", "test"):
        rungs = result.repeats.rungs if result.repeats else ()
        bands = {r.order: getattr(r, part)[measure] for r in rungs if measure in getattr(r, part)}
        if not bands:
            continue
        ends = [(band.low, band.median, band.high) for band in bands.values()]
        low, median, high = np.maximum(np.array(ends, float), floor).T
        look = {"color": style.PARTS[part]["color"], "alpha": 0.16}
        if len(bands) > 1:
            ax.fill_between(list(bands), low, high, linewidth=0, **look)
        else:
            ax.vlines(list(bands), low, high, linewidth=14, **look)
        label = f"splits, {names.rows(result, part)}"
        handles += ax.plot(list(bands), median, ":_", color=look["color"], label=label)
    return handles


def _recommended(result: AuditResult, measure: str, ax: Axes, floor: float) -> list[Artist]:
    """Draw the returned model's score as a level line."""
    best, tested = result.recommended, ladder.shown_part(result) == "test"
    if tested:
        value = getattr(best.test, measure, None)
    else:
        value = best.r2 if measure == "r2" else getattr(result.returned.cv, measure)
    if value is None:
        return []
    owner = candidates.short_label(result.returned)
    label = f"{owner}, {'test' if tested else 'new'} rows"
    ax.update_datalim([(1, max(value, floor))])
    line = ax.axhline(max(value, floor), color=style.GREEN, linewidth=1.8, label=label)
    ax.autoscale_view()
    return [line]


def _mark_p_equals_n(rungs: list[Rung], ax: Axes) -> None:
    """Mark where p passes n, interpolating log(p/n) between two rungs."""
    for below, above in pairwise(rungs):
        if below.p_over_n < 1 <= above.p_over_n:
            share = math.log(below.p_over_n) / math.log(below.p_over_n / above.p_over_n)
            style.mark_p_equals_n(ax, below.order + share * (above.order - below.order))
    if rungs[0].p_over_n >= 1:
        ax.set_xlabel(ax.get_xlabel() + " (p ≥ n throughout)")


def _brief(count: int) -> str:
    """Write a count in few letters, such as "12k"."""
    for size, suffix in ((10**9, "bn"), (10**6, "m"), (10**3, "k")):
        if max(size, 10**4) <= count < 10**12:
            return f"{count / size:.{0 if count >= 10 * size else 1}f}{suffix}"
    return numbers.count(count)
