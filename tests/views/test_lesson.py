"""The demo ends with each criterion's pick, and with the cures side by side."""

from dataclasses import replace

from views import made_up

from honestfit.views import lesson
from honestfit.views.elements import Table


def lines(elements):
    table = next(element for element in elements if isinstance(element, Table))
    return {row[0].text: [cell.value for cell in row[1:]] for row in table.rows}


def test_each_criterion_has_its_values_and_its_pick():
    result = made_up.audit(test=True)
    result = replace(result, picks=result.picks | {"aic": 2, "bic": 1})
    found = lines(lesson.criteria(result))
    assert found["AIC"] == [*(rung.aic for rung in result.ladder), 2]
    assert found["BIC"][-1] == 1


def test_the_cures_stand_beside_the_lessons_own_scores():
    result = made_up.audit(test=True)
    found = lines(lesson.cures(result))
    assert found["plain regression"][1] == result.rung(1).test.rmse
    assert result.candidate("lasso").cv.r2 in [row[-2] for row in found.values()]
