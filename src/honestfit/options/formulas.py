"""Options for the user's own formulas."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from honestfit.options.checks import one_of, texts
from honestfit.options.declaration import Options, option


@dataclass(frozen=True, kw_only=True)
class FormulaOptions(Options):
    title = "formulas"

    formula: Sequence[str] = option((), "your own model, as in R (repeatable)", "F", texts)
    add: Sequence[str] = option(
        (), "terms to add to the last formula, as one step (repeatable)", "TERMS", texts
    )
    family: Literal["gaussian", "binomial", "poisson"] = option(
        "gaussian",
        "fit the formulas as binomial (logistic) or poisson regressions",
        "NAME",
        one_of("gaussian", "binomial", "poisson"),
    )

    @property
    def formula_steps(self) -> list[str]:
        """The last formula, and then the full text of each step that `add` builds on it."""
        steps = list(self.formula[-1:])
        for terms in self.add:
            steps.append(f"{steps[-1].rstrip()} + {terms.strip().removeprefix('+').lstrip()}")
        return steps

    @property
    def formula_texts(self) -> list[str]:
        """Every formula that the call fits, each once."""
        return list(dict.fromkeys([*self.formula, *self.formula_steps]))
