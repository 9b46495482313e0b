"""Bias, variance and optimism from simulated tables, beside the theory."""

from dataclasses import dataclass

from honestfit.results.display import Result


@dataclass(frozen=True)
class Measured:
    value: float
    se: float  # the Monte Carlo error
    theory: float | None  # None where no formula applies, or the expectation is infinite


@dataclass(frozen=True)
class SimulatedFit:
    """Mean squared errors over the runs. new_mse = noise + bias2 + variance."""

    train_mse: Measured
    fixed_mse: Measured  # new noise on the same predictor rows
    optimism: Measured  # fixed_mse - train_mse
    new_mse: Measured  # new Gaussian predictor rows
    bias2: Measured
    variance: Measured
    train_r2: Measured


@dataclass(frozen=True)
class SimulatedSize:
    p: int  # coefficients, the intercept included
    p_over_n: float
    unshrunk: SimulatedFit  # least squares, of minimum norm from p = n
    shrunk: SimulatedFit  # ridge tuned by leave-one-out


@dataclass(frozen=True, repr=False)
class SimulationResult(Result):
    """What `simulate` returns."""

    rows: int
    signals: int  # the first predictors carry the signal; later ones are pure noise
    noise: float  # its variance
    runs: int
    seed: int
    sizes: tuple[SimulatedSize, ...]
