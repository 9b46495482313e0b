"""Verdicts on the unshrunk ladder."""

from honestfit.results.ladder import LadderResult, Repeats, Rung
from honestfit.views import numbers
from honestfit.views.elements import Verdict
from honestfit.views.wording import names

# Changes in R² that are too small to call a change, and large enough to call a recovery.
NEGLIGIBLE = 0.005
_RECOVERY = 0.05
_NOTICEABLE = 1.005  # as a ratio of two errors


def r2_by_order(result: LadderResult, part: str) -> dict[int, float]:
    """Return the R² of each rung that has one on this part of the rows."""
    scored = ((rung.order, rung.scores_on(part)) for rung in result.ladder)
    return {order: s.r2 for order, s in scored if s is not None and s.r2 is not None}


def shown_part(result: LadderResult) -> str:
    """Name the held-out rows to draw, which are the test rows where there are any."""
    return "test" if r2_by_order(result, "test") else "loo"


def best_order(result: LadderResult, held: dict[int, float]) -> int:
    """Return the order that the tables mark as best, which among exact ties is the lowest."""
    pick = result.picks.get("loo")
    return pick if pick in held else max(held, key=held.__getitem__)


def flexibility(result: LadderResult) -> Verdict:
    """Say which order of interaction predicts best without shrinkage, and what lies beyond."""
    held = r2_by_order(result, "loo")
    if not held:
        return Verdict("No rung has an R² on held-out rows")
    best = best_order(result, held)
    r2, value = f"Held-out R²{names.on_scale(result.run)}", numbers.r2(held[best])
    if len(held) == 1:
        said = [f"{r2} is {value} with {names.rung(best)}."]
    else:
        said = [f"{r2} is highest with {names.rung(best)}, at {value}."]
    if close := [k for k in held if k < best and held[best] - held[k] < NEGLIGIBLE]:
        said.append(f"{names.capital(names.terms(close[0]))} do almost as well.")
    if any(held[best] - held[order] >= NEGLIGIBLE for order in held if order > best):
        said += _decline(result, held, best)
    if (tested := result.picks.get("test")) and tested != best:
        said.append(f"The test rows favour {names.terms(tested)} instead, on this one split.")
    return Verdict(_shape(result, held, best), " ".join(said))


def _shape(result: LadderResult, held: dict[int, float], best: int) -> str:
    """Say in a heading how far up the ladder held-out R² rises, and what it does after that."""
    kind = names.shrinkage(result)
    beyond = [value for order, value in held.items() if order > best]
    if held[best] <= 0:
        return f"No {kind} fit predicts better than the mean"
    if result.may_be_chance(held[best]):
        return f"No {kind} fit is clearly better than the mean"
    if len(held) == 1:
        return f"Only one rung was scored: {names.terms(best)}"
    if not beyond:
        return f"These rows support {names.terms(best)}, the highest rung scored"
    if held[best] - min(beyond) < NEGLIGIBLE:
        fate = "gain nothing"
    else:
        fate = "collapse" if min(beyond) < 0 else "get worse"
    return f"These rows support {names.terms(best)}; beyond that, {kind} fits {fate}"


def _decline(result: LadderResult, held: dict[int, float], best: int) -> list[str]:
    """Describe the worst rung above the best one, and any recovery past p = n."""
    worst, top = min((k for k in held if k > best), key=held.__getitem__), max(held)
    own = r2_by_order(result, "train").get(worst)
    though = "" if own is None else f", though the fit scores {numbers.r2(own)} on its own rows"
    said = [f"With {names.terms(worst)} it is {numbers.r2(held[worst])}{though}."]
    if held[top] - held[worst] > _RECOVERY and result.rung(top).p_over_n >= 1:
        said.append(f"Past p = n it climbs back to {numbers.r2(held[top])} at order {top}.")
    if held[worst] < 0:
        said.append("Below 0 is worse than always guessing the mean.")
    return said


def own_against_held_out(result: LadderResult) -> str:
    """Compare the highest rung's R² on its own rows with its R² on held-out rows."""
    own, held = r2_by_order(result, "train"), r2_by_order(result, "loo")
    if not held:
        return flexibility(result).heading
    top = max(held)
    return (
        f"With {names.terms(top)}, R²{names.on_scale(result.run)} is {numbers.r2(own.get(top), 2)} "
        f"on the fit's own rows and {numbers.r2(held[top], 2)} on held-out rows"
    )


def lesson(result: LadderResult) -> Verdict:
    """Compare the errors of the lowest and the highest rung, in and out of sample."""
    part = shown_part(result)
    errors = [
        (rung, rung.train.rmse, held.rmse)
        for rung in result.ladder
        if rung.train and (held := rung.scores_on(part))
    ]
    if len(errors) < 2:
        return Verdict("Errors on the fit's own rows and on held-out rows")
    (first, own_first, new_first), (last, own_last, new_last) = errors[0], errors[-1]
    rounding = 1e-7 * max((r.train.tss / r.train.n) ** 0.5 for r in result.ladder if r.train)
    rows = "test rows" if part == "test" else "held-out rows"
    if max(new for _, _, new in errors) <= rounding:
        return Verdict(f"Every rung predicts {rows} exactly")
    if new_last > _NOTICEABLE * new_first + rounding:
        heading = f"The closest fit predicts {rows} worse than the simplest"
        if new_last == max(new for _, _, new in errors):
            heading = "The closest fit makes the worst predictions"
    elif new_last > _NOTICEABLE * min(new for _, _, new in errors) + rounding:
        heading = f"Error on {rows} falls at first, and then rises again"
    else:
        heading = f"The closest fit predicts {rows} no worse than the simplest"

    def shown(error: float) -> str:
        return numbers.amount(error, own_first) if error > rounding else "almost 0"

    own = f"{shown(own_first)} to {shown(own_last)}"
    new = f"{shown(new_first)} to {shown(new_last)}"
    return Verdict(
        heading,
        f"From {numbers.count(first.n_coefficients)} coefficients to "
        f"{numbers.count(last.n_coefficients)}, RMSE{names.on_scale(result.run)} goes from {own} "
        f"on the fit's own rows, and from {new} on {rows}.",
    )


def criteria(result: LadderResult) -> Verdict:
    """Say which order the information criteria pick, and whether they agree."""
    by_order: dict[int, list[str]] = {}
    for key, name in names.CRITERIA.items():
        if (order := result.picks.get(key)) is not None:
            by_order.setdefault(order, []).append(name)
    if not by_order:
        return Verdict("No criterion can be computed for these fits")
    among = " among the rungs" if result.formulas else ""  # the table lists formulas too
    if len(by_order) == 1:
        return Verdict(f"The criteria agree on {names.terms(next(iter(by_order)))}{among}")
    ranked = sorted(by_order, key=lambda order: (-len(by_order[order]), order))
    picks = "; ".join(f"{names.terms(k)} by {names.listed(by_order[k])}" for k in ranked)
    most = 2 * len(by_order[ranked[0]]) > sum(map(len, by_order.values()))
    heading = f"Most criteria pick {names.terms(ranked[0])}" if most else "The criteria disagree"
    return Verdict(heading + among, f"The choice is {picks}.")


def caveats(rungs: tuple[Rung, ...], fields: tuple[str, ...]) -> list[str]:
    """Say why some of these fields are undefined, giving each cause once."""
    orders: dict[str, list[int]] = {}
    for rung in rungs:
        causes = [rung.reasons[name] for name in fields if name in rung.reasons]
        if rung.train is None:
            causes = [rung.reasons.get("train", "not fitted")] if "train" in fields else []
        for part in {"train", "loo"}.intersection(fields):
            if (scores := rung.scores_on(part)) and "r2" in scores.reasons:
                causes.append(scores.reasons["r2"])
        for cause in dict.fromkeys(causes):
            orders.setdefault(cause, []).append(rung.order)
    said = [f"n/a at {_orders(at)}: {names.sentence(cause)}" for cause, at in orders.items()]
    unreliable = [
        rung.order for rung in rungs if rung.waic is not None and rung.waic_unreliable_rows
    ]
    if unreliable and "waic" in fields:
        said.append(f"WAIC is unreliable at {_orders(unreliable)}, where single rows sway the fit.")
    return said


def penalties(rungs: tuple[Rung, ...], lead: str = "The ladder has a fixed") -> list[str]:
    """Say which rungs were fitted with a fixed ridge penalty."""
    orders: dict[float, list[int]] = {}
    for rung in rungs:
        if rung.penalty:
            orders.setdefault(rung.penalty, []).append(rung.order)
    return [f"{lead} penalty of {value:g} at {_orders(at)}." for value, at in orders.items()]


def _orders(orders: list[int]) -> str:
    if len(orders) > 2 and orders[-1] - orders[0] == len(orders) - 1:
        return f"orders {orders[0]} to {orders[-1]}"
    return f"order{'s' if len(orders) > 1 else ''} {names.listed([str(k) for k in orders])}"


def repeats(repeated: Repeats) -> str:
    """Say which rung won most of the repeated splits."""
    winner = max(repeated.rungs, key=lambda rung: rung.wins)
    return (
        f"{names.capital(names.terms(winner.order))} win {winner.wins:,} of "
        f"{names.counted(repeated.splits, 'split')}, each testing on "
        f"{repeated.test_size:.0%} of the rows"
    )
