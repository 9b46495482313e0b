"""Fitting a blend: first the members that need no rows, and then neighbours on what they leave."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.average import AverageModel
from honestfit.models.bagging import bags, whole_parts
from honestfit.models.base import Fit, Learner, Model, Tuning
from honestfit.models.blend.model import BlendModel, LocalMember
from honestfit.models.blend.weights import blend_weights
from honestfit.models.composition import fit_once
from honestfit.models.held_rows import held_rows, lack_of_room, scaled_rows
from honestfit.models.neighbours.learner import Neighbours, checking_rows
from honestfit.models.prior.learner import Prior
from honestfit.models.trees.learner import Trees
from honestfit.runtime.threads import map_list

_FEWEST_ROWS = 30  # with out-of-fold predictions; on fewer, weights and metrics would be guesses


@dataclass(frozen=True, eq=False)
class _Stack:
    """How one fold combines its members. See `BlendModel`."""

    guide_weights: Floats
    guide: Floats | None = None  # out of fold, for each of `held_rows`
    guide_share: float = 1.0
    neighbours: tuple[LocalMember, ...] = ()

    def model(self, members: list[Model]) -> Model:
        guide = AverageModel.of(members, self.guide_weights)
        return BlendModel(guide, self.guide_share, self.neighbours) if self.neighbours else guide


@dataclass(frozen=True)
class Blend:
    """A weighted average of several learners, weighed on rows that they did not fit.

    `prior` and `trees` may be any learners that predict on the target's scale. Their own blend is
    the guide: `correcting` neighbours fit what it leaves, and `plain` ones fit the target itself.
    The weights minimise squared error, or absolute error if `absolute`.
    """

    prior: Learner = field(default_factory=Prior)
    variants: tuple[Learner, ...] = ()  # other forms of the prior, such as one on a log scale
    trees: Learner | None = field(default_factory=Trees)
    correcting: Neighbours | None = field(default_factory=partial(Neighbours, mixes=True))
    plain: Neighbours | None = field(default_factory=Neighbours)
    absolute: bool = False

    def without_rows(self) -> "Blend":
        """Return the blend without neighbours. It shares all its members' fits with this one."""
        return replace(self, correcting=None, plain=None)

    @property
    def _members(self) -> list[tuple[str, Learner]]:
        members = [("prior", each) for each in (self.prior, *self.variants)]
        return members if self.trees is None else [*members, ("trees", self.trees)]

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        by_member = [bags(member, rows, folds) for _, member in self._members]
        by_fold = dict(zip(folds, zip(*by_member, strict=True), strict=True))
        # Folds with the same whole parts have the same out-of-fold predictions, and share a stack.
        sharing = {whole_parts(rows, fold): own for fold, own in by_fold.items()}
        stacks = {
            parts: self._weigh_members(rows, np.array([bag.out_of_fold for bag in own]))
            for parts, own in sharing.items()
        }
        stacks |= self._add_neighbours(rows, stacks)
        fits = []
        for fold, prior in zip(folds, fit_once(self.prior, rows, folds), strict=True):
            stack = stacks[whole_parts(rows, fold)]
            model = stack.model([bag.model for bag in by_fold[fold]])
            fits.append(Fit(model, self._tuning(rows, stack, prior.tuning)))
        return fits

    def _weigh_members(self, rows: Rows, out_of_fold: Floats) -> _Stack:
        if np.count_nonzero(~np.isnan(out_of_fold[0])) < _FEWEST_ROWS:
            return _Stack(np.eye(len(out_of_fold))[0])
        held = held_rows(rows)
        weights = blend_weights(out_of_fold, held.y, held.w, absolute=self.absolute)
        return _Stack(weights, weights @ out_of_fold)

    def _add_neighbours(self, rows: Rows, stacks: dict[Fold, _Stack]) -> dict[Fold, _Stack]:
        """Fit each fold's neighbours side by side, and weigh them against the fold's guide."""
        kinds = [(self.correcting, True), (self.plain, False)]
        learners = [(learner, guided) for learner, guided in kinds if learner is not None]
        guides = {fold: stack.guide for fold, stack in stacks.items() if stack.guide is not None}
        if not learners or not guides:
            return {}
        scaled_rows(rows)  # before the threads, which would each compute it
        jobs = [
            (learner, fold, guide if guided else None)
            for fold, guide in guides.items()
            for learner, guided in learners
        ]
        fitted = iter(
            map_list(lambda job: job[0].fit_guided(rows, *job[1:]), jobs, "Fitting the neighbours")
        )
        held, checks, found = held_rows(rows), checking_rows(rows), {}
        for fold, guide in guides.items():
            models, left_out = zip(*(next(fitted) for _ in learners), strict=True)
            predictions = np.where(checks, [guide, *left_out], np.nan)
            weights = blend_weights(predictions, held.y, held.w, absolute=self.absolute)
            neighbours = tuple(
                LocalMember(model, float(weight), guided)
                for model, weight, (_, guided) in zip(models, weights[1:], learners, strict=True)
                if weight
            )
            found[fold] = replace(stacks[fold], guide_share=weights[0], neighbours=neighbours)
        return found

    def _tuning(self, rows: Rows, stack: _Stack, prior: Tuning) -> Tuning:
        weights = {name: 0.0 for name, _ in self._members}
        for (name, _), weight in zip(self._members, stack.guide_weights, strict=True):
            weights[name] += float(stack.guide_share * weight)
        weights["neighbours"] = float(sum(local.weight for local in stack.neighbours))
        lacking = tuple(f"{each}, except in its prior" for each in lack_of_room(rows))
        return Tuning(left_out=prior.left_out + lacking, member_weights=weights)
