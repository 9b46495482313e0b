"""What the recommended model's predictions rest on."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from honestfit.results.audit import AuditResult, Effect, Importance
from honestfit.views import numbers
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing, list_height
from honestfit.views.plotting.scatter import Limits
from honestfit.views.text import shorten
from honestfit.views.wording import audit, explanation, names

_MOST_BARS, _MOST_EFFECTS, _MOST_PAIRS = 10, 6, 2


def importance(result: AuditResult) -> Drawing | None:
    if not result.importance:
        return None
    kinds = {"Without a column": result.importance, "Without a pair's interaction": result.pairs}
    lists = {title: items[:_MOST_BARS] for title, items in kinds.items() if items}
    losses = [0.0, *(item.r2_lost for items in lists.values() for item in items)]
    reach = max(max(losses) - min(losses), 0.02)
    ends, rows = (min(losses), min(losses) + 1.25 * reach), max(map(len, lists.values()))
    panels = [partial(_bars, result, title, items, ends, rows) for title, items in lists.items()]
    caption = (
        "Columns that carry the same information stand in for each other, so each can look "
        "small. This shows what the model uses, not what causes the target."
    )
    return Drawing(explanation.reliance(result).heading, caption, panels, list_height(rows))


def _bars(
    result: AuditResult, title: str, items: Sequence[Importance], ends: Limits, rows: int, ax: Axes
) -> None:
    style.frame(ax, title, f"held-out {names.scaled(result.run)} lost", grid="")
    ax.barh(range(len(items)), [item.r2_lost for item in items], 0.62, color=style.BLUE)
    for height, item in enumerate(items):
        words = numbers.gap(item.r2_lost).replace("-", "−")
        ax.annotate(words, (max(item.r2_lost, 0), height), (4, 0), va="center", **style.NOTE)
    style.name_rows(ax, [":".join(item.columns) for item in items])
    ax.set(xlim=ends, ylim=(rows - 0.4, -0.6))
    style.plain_ticks(ax.xaxis, most=4)


def effects(result: AuditResult) -> Drawing | None:
    shown = result.effects[:_MOST_EFFECTS]
    if not shown:
        return None
    ends = _limits(shown)
    panels = [partial(_panel, result, each.column, {"": each}, ends) for each in shown]
    caption = (
        "The average prediction as one column varies, on one scale in all panels. A category with "
        "many levels shows its commonest."
    )
    widest = max(shown, key=lambda effect: float(np.ptp(effect.predicted)))
    finding = _hedged(result, f"The prediction moves most with {widest.column}")
    return Drawing(finding, caption, panels, 2.7)


def pairs(result: AuditResult) -> Drawing | None:
    shown = [pair for pair in result.pair_effects if pair.effects][:_MOST_PAIRS]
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
        "interaction, the lines would be parallel."
    )
    return Drawing(_hedged(result, f"The strongest pair is {titles[0]}"), caption, panels, 3.5)


def _hedged(result: AuditResult, finding: str) -> str:
    return finding if audit.shows_skill(result) else f"{finding}, but this may be chance"


def _limits(shown: Iterable[Effect]) -> Limits:
    values = np.concatenate([effect.predicted for effect in shown])
    margin = 0.08 * float(np.ptp(values)) or max(abs(float(values[0])), 1.0)
    return float(values.min()) - margin, float(values.max()) + margin


def _panel(
    result: AuditResult, title: str, lines: dict[str, Effect], ends: Limits, ax: Axes
) -> None:
    first, predicted = next(iter(lines.values())), f"predicted {names.target(result.run)}"
    handles: list[Artist] = []
    series = list(zip(lines.items(), style.SERIES, strict=False))
    if isinstance(first.at, tuple):
        levels = np.argsort(-first.predicted, kind="stable")
        style.frame(ax, shorten(title, 30), predicted, grid="xy")
        for (label, effect), (colour, marker) in series:
            values = effect.predicted[levels]
            handles += ax.plot(values, range(len(levels)), marker, color=colour, label=label)
        style.name_rows(ax, [first.at[level] for level in levels])
        ax.set_xlim(ends)
        style.plain_ticks(ax.xaxis, most=4)
    else:
        style.frame(ax, title, first.column, predicted)
        for (label, effect), (colour, marker) in series:
            # A column with a few values is drawn as those values, not as a continuum.
            every = 1 if len(effect.at) <= 8 else [0, -1] if len(lines) > 1 else []
            look: style.Look = {
                "color": colour,
                "marker": marker,
                "markevery": every,
                "markersize": 5,
            }
            handles += ax.plot(effect.at, effect.predicted, label=label, linewidth=1.8, **look)
        ax.set_ylim(ends)
        style.plain_ticks(ax.xaxis, ax.yaxis)
        if len(first.at) <= 3 and not first.is_date:
            ax.set_xticks(first.at, [style.tick_label(float(f"{at:.4g}")) for at in first.at])
        if first.is_date:
            locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    if len(handles) > 1:
        style.legend(ax, handles, columns=3 if max(map(len, lines)) <= 10 else 2)
