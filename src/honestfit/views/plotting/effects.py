"""What the recommended model's predictions rest on."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from honestfit.results.audit import AuditResult
from honestfit.results.explanation import Effect, Importance
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing, list_height
from honestfit.views.plotting.scatter import Limits
from honestfit.views.text import shorten
from honestfit.views.wording import explanation, names

_MOST_BARS = 10
_RUG_HEIGHT = 0.03  # as a share of the panel's
_KEY = (
    "Bands and bars are 95% intervals. The marks along an axis, or the share beside a level, show "
    "where the rows lie."
)


def importance(result: AuditResult) -> Drawing | None:
    """Draw what it costs to do without each predictor or set, and without each interaction."""
    if not result.importance:
        return None
    columns = sorted((*result.stand_ins, *result.importance), key=lambda item: -item.cost.value)
    kinds = {"Without a column": columns, "Without a pair's interaction": result.pairs}
    lists = {title: items[:_MOST_BARS] for title, items in kinds.items() if items}
    shown = [item for items in lists.values() for item in items]
    rows = max(map(len, lists.values()))
    panels = [
        partial(_bars, result, title, items, _bar_limits(shown, items[0]), rows)
        for title, items in lists.items()
    ]
    caption = "Lines are 95% intervals. This shows what the model uses, not what causes the target."
    if result.stand_ins:
        caption += (
            " Columns that stand in for each other each look small, so the hatched bars take them "
            "away together."
        )
    return Drawing(explanation.reliance(result).heading, caption, panels, list_height(rows))


def _bar_limits(shown: Sequence[Importance], like: Importance) -> Limits:
    """Return limits that hold the intervals of all items that have the same measure as `like`."""
    metric = like.cost.metric
    costs = [item.cost for item in shown if item.cost.metric == metric]
    low = min(0.0, *(cost.low or 0.0 for cost in costs))
    high = max(cost.high or 0.0 for cost in costs)
    least_width = 0.02 if metric == "r2" else 0.0
    return low, low + 1.25 * (max(high - low, least_width) or 1.0)


def _bars(
    result: AuditResult, title: str, items: Sequence[Importance], ends: Limits, rows: int, ax: Axes
) -> None:
    style.frame(ax, title, explanation.cost_name(result, items[0]), grid="")
    for height, item in enumerate(items):
        hatch = "////" if item in result.stand_ins else None
        cost = item.cost
        low, high = cost.low or 0.0, cost.high or 0.0
        ax.barh(height, cost.value, 0.62, color=style.SKY, hatch=hatch, edgecolor="white")
        ax.plot([low, high], [height, height], color=style.INK, linewidth=1.1)
        words = explanation.cost_text(result, item).replace("-", "−")
        ax.annotate(words, (max(high, 0), height), (4, 0), va="center", **style.NOTE)
    style.name_rows(ax, [explanation.item_name(result, item) for item in items])
    ax.set(xlim=ends, ylim=(rows - 0.4, -0.6))
    style.plain_ticks(ax.xaxis, most=4)


def effects(result: AuditResult) -> Drawing | None:
    """Draw a panel for the curve of each leading predictor."""
    if not (shown := result.effects):
        return None
    ends = _limits(shown)
    panels = [partial(_panel, result, each.column, {"": each}, ends) for each in shown]
    caption = f"The average prediction as one column varies, on one scale in all panels. {_KEY}"
    widest = max(shown, key=lambda effect: float(np.ptp(effect.prediction)))
    finding = _with_caution(result, f"The prediction moves most with {widest.column}")
    return Drawing(finding, caption, panels, height=2.7)


def pairs(result: AuditResult) -> Drawing | None:
    """Draw the strongest pair, with a curve for each of a few values of one predictor."""
    shown = [pair for pair in result.pair_effects if pair.effects]
    if not shown:
        return None
    ends = _limits(effect for pair in shown for effect in pair.effects.values())
    titles = [f"{next(iter(pair.effects.values())).column} by {pair.by}" for pair in shown]
    panels = [
        partial(_panel, result, title, pair.effects, ends)
        for title, pair in zip(titles, shown, strict=True)
    ]
    caption = (
        "The average prediction as one column varies, for a few values of another. Without an "
        f"interaction, the lines would be parallel. {_KEY}"
    )
    return Drawing(
        _with_caution(result, f"The strongest pair is {titles[0]}"), caption, panels, height=3.5
    )


def _with_caution(result: AuditResult, finding: str) -> str:
    """Add a caution to a heading if the model is not shown to beat a constant."""
    return finding if result.shows_skill else f"{finding}, but this may be chance"


def _limits(shown: Iterable[Effect]) -> Limits:
    """Return limits that hold the curves, and their bands as far as those do not flatten them."""
    low, middle, high = np.hstack([(each.low, each.prediction, each.high) for each in shown])
    reach = float(np.ptp(middle)) or max(abs(float(middle[0])), 1.0)
    bottom, top = max(low.min(), middle.min() - reach), min(high.max(), middle.max() + reach)
    return float(bottom - 0.12 * reach), float(top + 0.05 * reach)


def _panel(
    result: AuditResult, title: str, lines: dict[str, Effect], ends: Limits, ax: Axes
) -> None:
    first, predicted = next(iter(lines.values())), f"predicted {names.in_units(result.run)}"
    if isinstance(first.at, tuple):
        style.frame(ax, shorten(title, 30), predicted, grid="xy")
        handles = _levels(list(lines.items()), ends, ax)
    else:
        style.frame(ax, title, first.column, predicted)
        handles = _curves(list(lines.items()), ends, ax)
    if len(handles) > 1:
        style.legend(ax, handles, columns=3 if max(map(len, lines)) <= 10 else 2)


def _levels(lines: list[tuple[str, Effect]], ends: Limits, ax: Axes) -> list[Artist]:
    """Draw a point and an interval for each level of a category, highest first."""
    first = lines[0][1]
    order = np.argsort(-first.prediction, kind="stable")
    handles: list[Artist] = []
    offsets = (np.arange(len(lines)) - (len(lines) - 1) / 2) * 0.15
    for (label, effect), (colour, marker), offset in zip(
        lines, style.SERIES, offsets, strict=False
    ):
        heights = np.arange(len(order)) + offset
        ax.hlines(heights, effect.low[order], effect.high[order], color=colour, linewidth=1.4)
        values = effect.prediction[order]
        handles += ax.plot(values, heights, marker, color=colour, markersize=5, label=label)
    shares = [f"{share:.0%}" if share >= 0.005 else "<1%" for share in first.distribution]
    style.name_rows(ax, [f"{first.at[k]} ({shares[k]})" for k in order])
    ax.set_xlim(ends)
    style.plain_ticks(ax.xaxis, most=4)
    return handles


def _curves(lines: list[tuple[str, Effect]], ends: Limits, ax: Axes) -> list[Artist]:
    """Draw a line and a band for each curve of a number, above a rug of where its rows lie."""
    first = lines[0][1]
    # A column with a few values is drawn as those values, not as a continuum.
    marked: int | list[int] = 1
    if len(first.at) > 8:
        marked = [0, -1] if len(lines) > 1 else []
    handles: list[Artist] = []
    for place, (label, effect) in enumerate(lines[: len(style.SERIES)]):
        colour, marker = style.SERIES[place]
        ax.fill_between(effect.at, effect.low, effect.high, color=colour, alpha=0.18, linewidth=0)
        look: style.Look = {"marker": marker, "markevery": marked, "markersize": 5, "color": colour}
        handles += ax.plot(effect.at, effect.prediction, label=label, linewidth=1.8, **look)
    ax.set(xlim=ax.get_xlim(), ylim=ends)  # fixed now, so that a rug's far marks do not widen it
    for place, (_, effect) in enumerate(lines[: len(style.SERIES)]):
        bottom, colour = _RUG_HEIGHT * place, style.SERIES[place][0]
        look = {"color": colour, "alpha": 0.45, "linewidth": 0.9}
        ax.vlines(
            effect.distribution,
            bottom,
            bottom + _RUG_HEIGHT,
            transform=ax.get_xaxis_transform(),
            **look,
        )
    style.plain_ticks(ax.xaxis, ax.yaxis)
    if first.is_date:
        locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif len(first.at) <= 3:
        ax.set_xticks(first.at, [style.tick_label(float(f"{at:.4g}")) for at in first.at])
    return handles
