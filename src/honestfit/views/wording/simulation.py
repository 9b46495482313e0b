"""Verdicts on simulated tables."""

from honestfit.results.simulation import SimulatedSize, SimulationResult
from honestfit.views import numbers
from honestfit.views.elements import Verdict
from honestfit.views.wording import names

MEASURES = {
    "train_mse": "own rows",
    "fixed_mse": "new noise",
    "optimism": "optimism",
    "new_mse": "new rows",
    "bias2": "bias²",
    "variance": "variance",
    "train_r2": "own R²",
}
# With dozens of comparisons, two standard errors would be passed by chance.
_ERRORS = 3


def title(result: SimulationResult) -> str:
    """Give the size of the simulation."""
    return (
        f"{names.counted(result.runs, 'simulated table')} of {result.rows:,} rows: "
        f"{names.counted(result.signals, 'real predictor')}, noise variance {result.noise:g}"
    )


def headline(result: SimulationResult) -> str:
    """Say how the error of least squares on new rows changes as coefficients are added."""
    first, best = result.sizes[0], result.best
    lowest = f"{_error(best)} with {names.counted(best.p, 'coefficient')}"
    peak = f"without bound as coefficients near the {result.rows:,} rows"
    if best is first:
        return f"Unshrunk error on new rows is {lowest}, and rises {peak}."
    return (
        f"Unshrunk error on new rows falls from {_error(first)} to {lowest}, and then rises {peak}."
    )


def support(result: SimulationResult) -> list[str]:
    """Say what happens at p = n, and past it."""
    peak = min(result.sizes, key=lambda size: abs(size.p - result.rows))
    said = [
        f"At p = n the fit scores R² {numbers.r2(peak.unshrunk.train_r2.value, 2)} on its own "
        f"rows, and tuned ridge has an error of {numbers.amount(peak.shrunk.new_mse.value)}."
    ]
    if (last := result.sizes[-1]).p > result.rows + 1:
        said.append(
            f"Past p = n the error falls again, to {_error(last)} with {last.p:,}: many fits now "
            "pass through every row, and taking the one with the smallest coefficients is itself "
            "a kind of shrinkage."
        )
    return [" ".join(said)]


def _error(size: SimulatedSize) -> str:
    return numbers.amount(size.unshrunk.new_mse.value)


def theory(result: SimulationResult) -> Verdict:
    """Say how many simulated measures agree with their formulas."""
    agree = result.agreements(_ERRORS)
    detail = (
        "Mean squared errors of least squares. Optimism is how much the error grows when the "
        "same rows get new noise."
    )
    if not agree:
        return Verdict("No formula applies at these sizes", detail)
    share = f"All {len(agree)}" if all(agree) else f"{sum(agree)} of {len(agree)}"
    return Verdict(f"{share} checks fall within {_ERRORS} Monte Carlo errors of theory", detail)


def trade_off(result: SimulationResult) -> str:
    """Say where variance overtakes bias², and where their sum is least."""
    if result.best is result.sizes[0]:
        return "Below p = n, no predictor repays the variance that it adds"
    bottom = f"the U of the error is lowest at p = {result.best.p:,}"
    if result.crossing is None or result.crossing is result.sizes[0]:
        return names.capital(bottom)
    return f"Variance overtakes bias² by p = {result.crossing.p:,}, and {bottom}"


def shrinkage(result: SimulationResult) -> Verdict:
    """Define bias and variance, and say at how many sizes ridge wins."""
    with_slopes = [size for size in result.sizes if size.p > 1]
    wins = sum(size.shrunk.new_mse.value < size.unshrunk.new_mse.value for size in with_slopes)
    largest_error = max(size.shrunk.new_mse.se for size in result.sizes)
    return Verdict(
        trade_off(result),
        f"Error on new rows = noise ({result.noise:g}) + bias² + variance. Bias is how far the "
        "average fit lies from the truth, and variance is how much the fit changes from table to "
        f"table. Ridge trades variance for bias, and wins at {wins} of "
        f"{names.counted(len(with_slopes), 'size')}; its Monte Carlo errors are at most "
        f"{largest_error:.2g}.",
    )
