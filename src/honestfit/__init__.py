"""The R² you will really get. Start with `honestfit.audit(table, "target")`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from honestfit.errors import InputError
from honestfit.version import __version__

if TYPE_CHECKING:
    from honestfit.api import audit, audit_estimator, demo, ladder, load, score, simulate
    from honestfit.estimators import (
        InteractionBlend,
        InteractionLasso,
        InteractionPrior,
        InteractionRidge,
    )
    from honestfit.views.plotting import plot_explanation

__all__ = [
    "InputError",
    "InteractionBlend",
    "InteractionLasso",
    "InteractionPrior",
    "InteractionRidge",
    "__version__",
    "audit",
    "audit_estimator",
    "demo",
    "ladder",
    "load",
    "plot_explanation",
    "score",
    "simulate",
]


def __getattr__(name: str) -> Any:
    """Load a public name on first use. The estimators need scikit-learn, which takes a second."""
    if name not in __all__:
        raise AttributeError(f"module 'honestfit' has no attribute {name!r}")
    module = "estimators" if name.startswith("Interaction") else "api"
    module = "views.plotting" if name.startswith("plot") else module
    return getattr(import_module(f"honestfit.{module}"), name)


def __dir__() -> list[str]:
    return __all__
