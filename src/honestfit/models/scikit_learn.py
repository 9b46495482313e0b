"""What scikit-learn's and shap's inspection tools ask of a fitted regressor."""

from abc import ABC, abstractmethod
from typing import Any, NoReturn

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.target import Target
from honestfit.errors import InputError
from honestfit.tables.values.levels import match_levels


class Inspectable(ABC):
    """Lets a model into `partial_dependence`, `permutation_importance` and `shap.Explainer`.

    scikit-learn takes a second to load, so this follows its protocol without inheriting from it.
    """

    target: Target

    @abstractmethod
    def predict(self, data: Any) -> Floats:
        """Return one prediction per row, in the target's units."""

    def __call__(self, data: Any) -> Floats:
        return self.predict(data)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the R² of the predictions for X, in the target's units.

        A target with two levels is given by its labels. Where 0 and 1 do not stand for those, as
        they do for no and yes, 1 is the level whose probability is predicted.
        """
        from sklearn.metrics import r2_score

        truth = _as_numbers(y, self.target.levels)
        return float(r2_score(truth, self.predict(X), sample_weight=sample_weight))

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        """Refuse, since ignoring the call would let a tool score the model on its own rows."""
        raise InputError(
            "This model is already fitted. To fit other rows, run audit on them, or use an "
            "estimator such as honestfit.InteractionPrior()."
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(allow_nan=True, string=True, categorical=True),
        )


def _as_numbers(y: Any, levels: tuple[str, ...]) -> Floats:
    """Return the true values as numbers, with 0 and 1 in place of two levels' labels."""
    values = np.ravel(y)
    if not levels:
        return values
    labels, codes = np.unique(values.astype(str), return_inverse=True)
    positions = match_levels(levels, labels.tolist())
    if (positions >= 0).all():
        return positions[codes].astype(np.float64)
    if np.isin(values, (0, 1)).all():
        return values.astype(np.float64)
    raise InputError(
        f"y holds {str(labels[positions < 0][0])!r}, which is neither {levels[0]!r} nor "
        f"{levels[1]!r}. Correct it, or leave out its row."
    )
