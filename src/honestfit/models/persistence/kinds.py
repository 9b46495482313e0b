"""The kinds of model, and of basis, that a file may name."""

from collections.abc import Callable
from typing import Any

from honestfit.features.calendar import Calendar
from honestfit.features.interactions.design import Design
from honestfit.features.numeric_ids import NumericIds
from honestfit.features.pooling import Pooling
from honestfit.models.average import AverageModel
from honestfit.models.blend.model import BlendModel
from honestfit.models.blend.repeats import RepeatsModel
from honestfit.models.derived.model import DerivedModel
from honestfit.models.formula.model import FormulaModel
from honestfit.models.lasso.model import LassoModel
from honestfit.models.linear.model import ColumnModel, KernelModel
from honestfit.models.neighbours.model import NeighboursModel
from honestfit.models.network.model import NetworkModel
from honestfit.models.prior.columns.model import BlockModel
from honestfit.models.prior.kernel.model import KernelPriorModel
from honestfit.models.prior.kernel.row_free import RowFreePriorModel
from honestfit.models.targets.bounds import BoundedModel
from honestfit.models.targets.links import MappedModel
from honestfit.models.trees.model import TreesModel
from honestfit.state import State

_KINDS: dict[str, Callable[[State], Any]] = {
    "bounded": BoundedModel.from_state,
    "mapped": MappedModel.from_state,
    "interactions": Design.from_state,
    "calendar": Calendar.from_state,
    "numeric_ids": NumericIds.from_state,
    "pooling": Pooling.from_state,
    "derived": DerivedModel.from_state,
    "linear": ColumnModel.from_state,
    "dual_linear": KernelModel.from_state,
    "formula": FormulaModel.from_state,
    "lasso": LassoModel.from_state,
    "additive_gaussian_process": KernelPriorModel.from_state,
    "additive_with_support_points": RowFreePriorModel.from_state,
    "tensor_products": BlockModel.from_state,
    "boosted_trees": TreesModel.from_state,
    "neighbours": NeighboursModel.from_state,
    "network": NetworkModel.from_state,
    "repeats": RepeatsModel.from_state,
    "average": AverageModel.from_state,
    "blend": BlendModel.from_state,
}


def restore(state: State) -> Any:
    """Build the value that a state describes."""
    return _KINDS[state.text("kind", among=_KINDS)](state)
