"""A linear model's coefficients by name, in the user's units."""

import numpy as np

from honestfit.errors import InputError
from honestfit.features.interactions.design import Design
from honestfit.features.interactions.terms import in_user_units
from honestfit.models.base import Model
from honestfit.models.lasso.model import LassoModel
from honestfit.models.lasso.term_table import TermTable
from honestfit.models.linear.model import ColumnModel, KernelModel

MOST_TERMS = 1_000_000


def coefficients(model: Model) -> dict[str, float]:
    """Return the intercept and each term's coefficient, undoing the standardisation."""
    design = getattr(model, "design", None)
    assert isinstance(design, Design)
    if design.count > MOST_TERMS:
        raise InputError(
            f"This model has {design.count + 1:,} coefficients, and at most {MOST_TERMS:,} can be "
            "listed. Use a lower order; predict() still works."
        )
    if isinstance(model, KernelModel):
        model = model.by_coefficients()
    if isinstance(model, ColumnModel):
        intercept, slopes = model.intercept, model.coefficients
    else:
        assert isinstance(model, LassoModel)
        intercept, slopes = model.intercept, np.zeros(design.count)
        place = {tuple(term): index for index, term in enumerate(TermTable(design).terms.tolist())}
        slopes[[place[tuple(term)] for term in model.terms.tolist()]] = model.coefficients
    names, values = in_user_units(design, np.append(intercept, slopes)[:, None])
    return dict(zip(names, values[:, 0].tolist(), strict=True))
