"""The fitted and scored rungs of a ladder."""

from dataclasses import dataclass

from honestfit.evaluate.regressions import RegressionScores
from honestfit.evaluate.scoring import Evaluation
from honestfit.models.linear.plan import RungPlan
from honestfit.results.ladder import Rung


@dataclass(frozen=True, eq=False)
class LadderFit:
    """The rungs as they are reported, with what the findings and the audit need of them."""

    steps: list[RungPlan]  # those that were fitted
    rungs: tuple[Rung, ...]
    assessed: dict[int, RegressionScores]  # by order
    training: Evaluation  # its first errors are those of the lowest rung
    plan: list[str]  # sentences on what was fitted
    left_out: list[str]  # and on what was not
