import numpy as np
from pytest import approx

from honestfit.evaluate.choice import choose, optimism


def flattery(draw, runs=150):
    """The mean true optimism of the chosen candidate, and the mean of its estimates."""
    true, estimated = [], []
    for seed in range(runs):
        losses, expected = draw(np.random.default_rng(seed))
        winner = choose(losses, 0, 0.0)
        true.append(np.log(expected[winner] / losses[winner].mean()))
        estimated.append(optimism(losses, losses, 0, 0.0, seed))
    return np.mean(true), np.mean(estimated)


def test_there_is_no_optimism_where_the_choice_is_never_in_doubt():
    losses = np.random.default_rng(0).chisquare(1, size=(1, 200)) * [[1.0], [0.1], [5.0]]
    assert choose(losses, 0, 0.0) == 1
    assert optimism(losses, losses, 0, 0.0, seed=0) == 0
    assert optimism(losses[:1], losses[:1], 0, 0.0, seed=0) == 0


def test_choosing_among_many_equals_is_paid_for():
    def draw(rng):
        expected = np.r_[3.0, np.ones(20)]
        return rng.chisquare(1, size=(21, 300)) * expected[:, None], expected

    true, estimated = flattery(draw)
    # The least of 20 means lies about 1.87 standard errors, of √(2/300) each, below the truth.
    assert true == approx(1.87 * (2 / 300) ** 0.5, rel=0.15)
    assert 0.6 * true < estimated < 1.2 * true
