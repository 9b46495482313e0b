"""The predictors that a fitted model ignores, so that new rows need not have their columns."""

from honestfit.features.formula.syntax import columns_in
from honestfit.features.layout import Layout
from honestfit.models.base import Model
from honestfit.models.formula.model import FormulaModel
from honestfit.models.lasso.model import LassoModel
from honestfit.models.linear.model import ColumnModel, KernelModel


def unused_predictors(model: Model, layout: Layout, *, with_intervals: bool) -> frozenset[str]:
    """Return the predictors that neither `model` nor its prediction intervals depend on.

    A linear model has no terms for the indirect predictors, and a formula only for those that it
    names. The width of an interval may depend on any direct predictor.
    """
    used: set[str] = set()
    if isinstance(model, FormulaModel) and not with_intervals:
        for variable in model.basis.variables:
            used.update(*map(columns_in, variable.expressions))
    elif isinstance(model, FormulaModel | ColumnModel | KernelModel | LassoModel):
        used.update(layout.direct_names)
    # Even a constant reads the predictors, since it needs some column to count the rows by.
    return frozenset(layout.names) - used if used else frozenset()
