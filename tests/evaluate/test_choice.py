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


def test_a_simpler_model_that_is_far_better_wins_without_a_significant_lead():
    mean, plain, default = np.full(40, 1.0), np.full(40, 0.65), np.full(40, 0.6)
    default[:2] = 7.0  # R² 0.08 against 0.35, all from two units
    gains = default - plain
    assert gains.mean() < 2 * gains.std(ddof=1) / 40**0.5
    assert choose(np.array([mean, plain, default]), 2, 0.0) == 1


def test_a_small_lead_that_may_be_noise_does_not_displace_the_default():
    mean, plain, default = np.full(40, 1.0), np.full(40, 0.65), np.full(40, 0.6)
    default[:2] = 2.2  # R² 0.32 against 0.35
    assert choose(np.array([mean, plain, default]), 2, 0.0) == 2


def share_of_wins(default_bias, extension_bias):
    """How often a model listed after the default is chosen, under heavy-tailed noise."""
    wins = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        noise, missed = rng.standard_t(3, 1000) / 3**0.5, rng.normal(size=(3, 1000))
        errors = noise + missed * np.array([[2.0], [default_bias], [extension_bias]])
        wins.append(choose(errors**2, 1, 0.0) == 2)
    return np.mean(wins)


def test_an_extension_wins_by_a_small_steady_gain_and_not_by_chance():
    assert share_of_wins(0.25, 0.1) > 0.95  # 5% less squared error
    assert share_of_wins(0.1, 0.2) < 0.03


def test_a_flexible_model_needs_a_wider_lead_than_a_plain_one():
    mean, simpler, default = np.full(40, 1.0), np.full(40, 0.65), np.full(40, 0.6)
    default[:2] = 4.6  # R² 0.20 against 0.35
    losses = np.array([mean, simpler, default])
    assert [choose(losses, 2, 0.0, plain) for plain in (1, 2)] == [2, 1]


def test_a_rival_that_errs_on_one_unit_only_does_not_swamp_the_optimism():
    rng = np.random.default_rng(0)
    losses = np.array([np.ones(100), 0.01 * rng.chisquare(1, 100), 4.0 * (np.arange(100) == 0)])
    assert choose(losses, 1, 1e-20, plain=1) == 1
    assert 0 < optimism(losses, losses, 1, 1e-20, 0, plain=1) < 1
