from dataclasses import replace

import pytest
from views import made_up

from honestfit.views.wording import audit, candidates, explanation, ladder, paper, scores
from honestfit.views.wording.methods import methods_paragraph


@pytest.mark.parametrize(
    ("held", "heading"),
    [
        ((0.6, 0.7, -3.0), "These rows support pairs; beyond that, unshrunk fits collapse"),
        ((0.6, 0.7, 0.65), "These rows support pairs; beyond that, unshrunk fits get worse"),
        ((0.6, 0.599), "These rows support columns alone; beyond that, unshrunk fits gain nothing"),
        ((0.6, 0.7, 0.8), "These rows support triples, the highest rung scored"),
        ((-0.1, -0.9), "No unshrunk fit predicts better than the mean"),
        ((0.5, "unfitted"), "Only one rung was scored: columns alone"),
        ((None, None), "No rung has an R² on held-out rows"),
    ],
)
def test_flexibility_follows_the_numbers(held, heading):
    assert ladder.flexibility(made_up.ladder(held)).heading == heading


def test_a_recovery_past_p_equals_n_is_told_only_when_it_happens():
    assert (
        "climbs back to 0.400" in ladder.flexibility(made_up.ladder((0.6, 0.5, -9.0, 0.4))).detail
    )
    assert "climbs back" not in ladder.flexibility(made_up.ladder((0.6, 0.5, -9.0, -20.0))).detail


@pytest.mark.parametrize(
    ("held", "words"),
    [
        ((0.6, 0.5, -3.0), "the worst"),
        ((0.6, -3.0, 0.1), "rows worse"),
        ((0.6, 0.7), "no worse"),
        ((0.6, 0.8, 0.7), "rises again"),
        ((1.0, 1.0), "exactly"),
    ],
)
def test_the_lesson_is_claimed_only_when_it_holds(held, words):
    assert words in ladder.lesson(made_up.ladder(held)).heading


def test_rungs_under_a_real_penalty_are_not_called_unshrunk():
    result = made_up.ladder((0.6, 0.5))
    result = replace(result, ladder=tuple(replace(rung, penalty=5.0) for rung in result.ladder))
    assert "unshrunk" not in repr(result)


def test_advice_gives_the_margin_over_plain_regression():
    assert audit.advice(made_up.audit()).endswith("beats plain regression by 0.11 (0.08 to 0.14).")


def test_noise_gets_no_recommendation():
    noise = made_up.audit(r2=-0.01, trees=-0.2)
    assert "do not show" in audit.advice(noise)
    assert "use this" not in repr(noise).lower()
    assert explanation.reliance(noise).heading == "No column is shown to help"
    assert "do not show that any model" in paper.results(noise)


def test_an_estimator_is_scored_and_not_recommended():
    result = made_up.audit(returned="estimator")
    assert "Use " not in audit.advice(result)
    assert "Boosted trees did better, by 0.10" in audit.advice(
        made_up.audit(returned="estimator", trees=0.9)
    )
    assert candidates.standing(result, result.returned) == "yours"
    assert "corrected for having chosen" not in methods_paragraph(result)


@pytest.mark.parametrize(
    ("trees", "words"),
    [(0.9, "Boosted trees did better"), (0.79, "one model is"), (0.5, "every other candidate")],
)
def test_ties_are_called_ties(trees, words):
    assert words in candidates.comparison(made_up.audit(trees=trees)).heading


def test_the_log_scale_is_named_and_both_scales_are_given():
    result = made_up.audit(log=True, test=True)
    assert "0.80 on the log scale" in audit.headline(result)
    lines = " ".join(audit.support(result))
    assert "predictions are medians, not means: expect R² 0.47" in lines
    assert "0.78 on the log scale and 0.67 in the units of price" in lines
    text = repr(made_up.ladder((0.6, 0.7), log=True))
    assert (
        text.index("On the log scale") < text.index("In the units of price") < text.index("0.589")
    )


def test_the_headline_names_what_was_held_out():
    result = made_up.audit()
    grouped = replace(result, run=replace(result.run, scheme="groups", group="school"))
    assert "rows from a new school" in audit.headline(grouped)
    timed = replace(result, run=replace(result.run, scheme="time", time="day"))
    assert "later rows" in audit.headline(timed)


def test_a_comparison_is_told_from_the_winner_s_side():
    result = made_up.scored(line=0.2, forest=0.8)
    assert scores.comparison(result) == "forest beats line by 0.60 (0.57 to 0.63)"
    assert result.against_best[0].low == pytest.approx(-0.63)


def test_a_clear_win_over_the_mean_is_not_denied_by_a_wide_interval():
    result = made_up.audit()
    wide = replace(result, recommended=replace(result.recommended, r2_low=-0.3))
    assert "It beat the mean on these rows" in audit.advice(wide)
    assert explanation.reliance(wide).heading.startswith("Predictions rest")


def test_a_held_out_r2_near_zero_supports_no_rung():
    assert "clearly better" in ladder.flexibility(made_up.ladder((-0.2, 0.01))).heading
