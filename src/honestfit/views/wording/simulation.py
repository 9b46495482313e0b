"""Verdicts on simulated tables."""

from honestfit.results.simulation import Measured, SimulatedFit, SimulationResult
from honestfit.views import numbers
from honestfit.views.blocks import Verdict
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


def measure(fit: SimulatedFit, name: str) -> Measured:
    measured: Measured = getattr(fit, name)
    return measured


def title(result: SimulationResult) -> str:
    return (
        f"{names.counted(result.runs, 'simulated table')} of {result.rows:,} rows: "
        f"{names.counted(result.signals, 'real predictor')}, noise variance {result.noise:g}"
    )


def headline(result: SimulationResult) -> str:
    best = min(result.sizes, key=lambda size: size.unshrunk.new_mse.value)
    worst = max(result.sizes, key=lambda size: size.unshrunk.new_mse.value)
    low, high = (numbers.amount(size.unshrunk.new_mse.value) for size in (best, worst))
    if best is worst:
        return f"Unshrunk error on new rows is {low} with {names.counted(best.p, 'coefficient')}."
    return (
        f"Unshrunk error on new rows is {low} with {names.counted(best.p, 'coefficient')}, "
        f"and peaks at {high} with {worst.p:,}."
    )


def support(result: SimulationResult) -> list[str]:
    worst = max(result.sizes, key=lambda size: size.unshrunk.new_mse.value)
    said = [
        f"At that size the fit scores R² {numbers.r2(worst.unshrunk.train_r2.value, 2)} on its own "
        f"rows, and tuned ridge has an error of {numbers.amount(worst.shrunk.new_mse.value)}."
    ]
    if abs(worst.p - result.rows) <= 1:
        said.append("The peak has no finite expectation, so its height changes with the seed.")
    return said


def theory(result: SimulationResult) -> Verdict:
    every = (measure(size.unshrunk, name) for size in result.sizes for name in MEASURES)
    rounding = 1e-9 * max(result.noise, 1.0)
    agree = [
        abs(m.value - m.theory) <= _ERRORS * m.se + rounding for m in every if m.theory is not None
    ]
    detail = (
        "Mean squared errors of least squares. Optimism is how much the error grows when the "
        "same rows get new noise. Theory is blank where no finite formula applies."
    )
    if not agree:
        return Verdict("No formula applies at these sizes", detail)
    share = f"All {len(agree)}" if all(agree) else f"{sum(agree)} of {len(agree)}"
    return Verdict(f"{share} checks fall within {_ERRORS} Monte Carlo errors of theory", detail)


def shrinkage(result: SimulationResult) -> Verdict:
    wins = sum(size.shrunk.new_mse.value < size.unshrunk.new_mse.value for size in result.sizes)
    return Verdict(
        f"Shrinkage lowers the error on new rows at {wins} of "
        f"{names.counted(len(result.sizes), 'size')}",
        f"Error on new rows = noise ({result.noise:g}) + bias² + variance.",
    )
