"""What scikit-learn's and shap's inspection tools ask of a fitted regressor."""

from abc import ABC, abstractmethod
from typing import Any, NoReturn

import numpy as np

from honestfit.arrays import Floats
from honestfit.errors import InputError


class Inspectable(ABC):
    """Lets a model into `partial_dependence`, `permutation_importance` and `shap.Explainer`.

    scikit-learn takes a second to load, so this follows its protocol without inheriting from it.
    """

    @abstractmethod
    def predict(self, data: Any) -> Floats:
        """Return one prediction per row, in the target's units."""

    def __call__(self, data: Any) -> Floats:
        return self.predict(data)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the R² of the predictions for X, in the target's units."""
        from sklearn.metrics import r2_score

        return float(r2_score(np.asarray(y), self.predict(X), sample_weight=sample_weight))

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
