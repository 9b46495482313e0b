"""The R² you will really get. Start with `honestfit.audit(table, "target")`."""

from typing import TYPE_CHECKING, Any

from honestfit.api import audit, audit_estimator, demo, ladder, load, score, simulate
from honestfit.errors import InputError
from honestfit.version import __version__

if TYPE_CHECKING:
    from honestfit.estimators import InteractionLasso, InteractionPrior, InteractionRidge

__all__ = [
    "InputError",
    "InteractionLasso",
    "InteractionPrior",
    "InteractionRidge",
    "__version__",
    "audit",
    "audit_estimator",
    "demo",
    "ladder",
    "load",
    "score",
    "simulate",
]


def __getattr__(name: str) -> Any:
    """The estimators import scikit-learn, which takes a second, so they load on first use."""
    if name in __all__:
        from honestfit import estimators

        return getattr(estimators, name)
    raise AttributeError(f"module 'honestfit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
