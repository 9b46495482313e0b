"""Bias, variance and optimism from simulated tables, beside the theory."""

from dataclasses import dataclass, fields

from honestfit.results.display import Result


@dataclass(frozen=True)
class Measured:
    """A mean over the runs, with its standard error and its expected value."""

    value: float
    se: float  # the Monte Carlo error; 0 where the value is exact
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

    def __getitem__(self, name: str) -> Measured:
        measured: Measured = getattr(self, name)
        return measured


@dataclass(frozen=True)
class SimulatedSize:
    """Both fits, with the intercept and the first p − 1 predictors."""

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

    def is_unbounded(self, size: SimulatedSize) -> bool:
        """Say whether least squares has an infinite expected error on new rows at this size.

        The mean of the runs is then set by the worst of them, and means nothing.
        """
        return abs(size.p - self.rows) <= 1

    def agreements(self, standard_errors: float) -> list[bool]:
        """Say of each simulated measure that has a formula whether it lies this near to it."""
        rounding = 1e-9 * max(self.noise, 1.0)
        simulated = [field.name for field in fields(SimulatedFit) if field.name != "bias2"]
        measures = (size.unshrunk[name] for size in self.sizes for name in simulated)
        return [
            abs(each.value - each.theory) <= standard_errors * each.se + rounding
            for each in measures
            if each.theory is not None
        ]

    @property
    def best(self) -> SimulatedSize:
        """The size below p = n at which least squares predicts best: the bottom of the U."""
        below = (size for size in self.sizes if size.p < self.rows - 1)
        return min(below, key=lambda size: size.unshrunk.new_mse.value)

    @property
    def crossing(self) -> SimulatedSize | None:
        """The first size at which the variance of least squares exceeds its bias²."""
        fits = ((size, size.unshrunk) for size in self.sizes)
        return next((size for size, fit in fits if fit.variance.value > fit.bias2.value), None)
