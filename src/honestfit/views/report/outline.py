"""What each kind of report says, in order."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple

from honestfit.results.audit import AuditResult
from honestfit.results.display import Result
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.version import __version__
from honestfit.views import formula_sections, lesson, sections
from honestfit.views.elements import Cell, Element, Table, Text, label
from honestfit.views.plotting import scatter, squares
from honestfit.views.plotting.catalogue import drawings
from honestfit.views.report import paper
from honestfit.views.report.paper import Copyable
from honestfit.views.report.pictures import Picture, picture
from honestfit.views.report.slider import Slider, slider
from honestfit.views.tabulation import audit as audit_tables
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.tabulation import simulation as simulation_tables
from honestfit.views.wording import candidates, explanation, job, ladder, scores, simulation

_PAPER = Text("Methods, results and tables, ready to copy", "heading")


class Command(NamedTuple):
    """A command line, shown so that it can be copied."""

    text: str


Part = Element | Picture | Slider | Copyable | Command
Sections = dict[str, Sequence[Part]]  # by topic; one without parts is left out


class Outline(NamedTuple):
    """Everything on the page, in order."""

    title: str
    verdict: Sequence[Part]
    sections: Sections
    appendices: Sections


class _Figures:
    """Draws a result's figures as they are asked for. One that does not apply gives no parts."""

    def __init__(self, result: Result) -> None:
        self._drawings = drawings(result)

    def __call__(self, kind: str, headed: bool = False) -> list[Part]:
        if (drawing := self._drawings.get(kind)) is None:
            return []
        drawn = picture(kind, drawing)
        return [Text(drawing.finding, "heading"), drawn] if headed else [drawn]


def outline(result: Result) -> Outline:
    """Return the title, verdict, sections and appendices of a result's report."""
    if isinstance(result, LadderResult):
        return _ladder(result, _Figures(result))
    if isinstance(result, ScoreResult):
        return _score(result, _Figures(result))
    assert isinstance(result, SimulationResult)
    return _simulation(result, _Figures(result))


def _ladder(result: LadderResult, figure: _Figures) -> Outline:
    """Lay out a ladder's report, or an audit's, which has more sections."""
    flexibility = ladder.flexibility(result)
    if isinstance(result, AuditResult):
        verdict, opening = sections.verdict(result), flexibility.elements()
        table = [ladder_tables.overview(result), *sections.ladder_notes(result)]
    else:
        verdict = [Text(flexibility.heading + ".", "lead"), *sections.texts([flexibility.detail])]
        opening = [Text(ladder.own_against_held_out(result), "heading")]
        table = sections.ladder_scores(result)
    taught, errors = _lesson_or_errors(result, figure)
    body: Sections = {
        "The lesson": taught,
        "Before you quote it": [*sections.checks(result), *sections.left_out(result)],
        "Your formulas": [*formula_sections.in_full(result), *figure("slopes", headed=True)],
        "Flexibility": [*opening, *figure("r2"), *table, *sections.repeats(result), *errors],
        **(_audit_sections(result, figure) if isinstance(result, AuditResult) else {}),
        "Where it misses": [
            *_misses(result, figure),
            *figure("calibration", headed=True),
            *_squares(result, figure),
        ],
        "More rows": _more_rows(result, figure) if isinstance(result, AuditResult) else [],
        "For your paper": [_PAPER, *paper.for_ladder(result)],
    }
    notes = sections.texts([job.row_use(result), *result.run.about], "aside")
    top = [*job.alarms(result), *verdict, *notes]
    return Outline(job.title(result), top, body, _appendices(result))


def _lesson_or_errors(result: LadderResult, figure: _Figures) -> tuple[list[Part], list[Part]]:
    """Put the slider and the errors by order in the demo's lesson, or else under the ladder."""
    drawn = figure("error")
    if moving := slider(result):
        drawn.insert(0, moving)
    if isinstance(result, AuditResult) and result.run.about:
        return [*lesson.errors(result), *drawn, *lesson.criteria(result), *lesson.cures(result)], []
    return [], [*ladder.lesson(result).elements(), *drawn] if drawn else []


def _audit_sections(result: AuditResult, figure: _Figures) -> Sections:
    rests: list[Part] = []
    if result.importance:
        rests += [*explanation.reliance(result).elements(), *figure("importance")]
    # Curves fitted to noise look just as convincing as real ones.
    if result.shows_skill:
        rests += [*figure("effects", headed=True), *figure("pairs", headed=True)]
    return {
        "Candidates": [
            *candidates.comparison(result).elements(),
            *figure("candidates"),
            audit_tables.candidates(result, result.candidates),
            *sections.small_print([explanation.prior(result), explanation.usual_interval(result)]),
            *figure("penalty", headed=True),
            *figure("lasso", headed=True),
        ],
        "What it rests on": rests,
    }


def _misses(result: LadderResult | ScoreResult, figure: _Figures) -> list[Part]:
    if (cloud := scatter.held_out(result)) is None:
        return []
    return [*scores.misses(cloud.scores, cloud.target).elements(), *figure("predictions")]


def _squares(result: LadderResult | ScoreResult, figure: _Figures) -> list[Part]:
    if not (drawn := figure("squares")):
        return []
    cloud = squares.clouds_of(result)[-1]
    return [*scores.squares(cloud.scores, cloud.model, cloud.rows).elements(), *drawn]


def _more_rows(result: AuditResult, figure: _Figures) -> list[Part]:
    verdict = explanation.more_rows(result)
    return [*verdict.elements(), *figure("learning")] if verdict else []


def _appendices(result: LadderResult) -> Sections:
    run = result.run
    measures = ("r2", "cor2", "rmse", "mae")
    every_score = [
        ladder_tables.scores(result, measures, [part], original=scale)
        for scale in ladder_tables.scales(result)
        for part in ladder_tables.parts(result)
    ]
    terms: list[Part] = []
    if isinstance(result, AuditResult):
        terms += [audit_tables.reliance(result)] if result.importance else []
        terms += [audit_tables.terms(each) for each in result.candidates if each.terms]
    return {
        "All criteria and scores": [*sections.criteria(result), *every_score],
        "Columns, pairs and terms that the models use": terms,
        "How each column was read": [
            *sections.texts(run.reading),
            ladder_tables.columns_read(result),
        ],
        "Command, seed and versions": [
            Command(run.command),
            *sections.small_print(run.plan),
            _versions(run.version, seed=str(run.seed)),
        ],
    }


def _score(result: ScoreResult, figure: _Figures) -> Outline:
    body: Sections = {
        "Comparison": [*sections.score_comparison(result), *figure("differences")],
        "Where it misses": _misses(result, figure),
        "What R² measures": [*_squares(result, figure), *sections.score_shortfall(result)],
        "For your paper": [_PAPER, *paper.for_score(result)],
    }
    appendices: Sections = {"Versions": [_versions(__version__)]}
    return Outline(scores.title(result), sections.score_verdict(result), body, appendices)


def _simulation(result: SimulationResult, figure: _Figures) -> Outline:
    *theory, theory_table = sections.simulation_theory(result)
    *shrinkage, shrinkage_table = sections.simulation_shrinkage(result)
    body: Sections = {
        "Bias and variance": [*shrinkage, *figure("bias_variance"), shrinkage_table],
        "Theory": [*theory, *figure("theory"), theory_table],
        "For your paper": [_PAPER, *paper.for_simulation(result)],
    }
    every = tuple(simulation.MEASURES)
    thirds = (every[:3], every[3:6], every[6:])
    appendices: Sections = {
        "Every measure, with its Monte Carlo error": [
            simulation_tables.theory(result, some, some) for some in thirds
        ],
        "Seed and versions": [_versions(__version__, seed=str(result.seed))],
    }
    return Outline(simulation.title(result), sections.simulation_verdict(result), body, appendices)


def _versions(honestfit: str, **settings: str) -> Table:
    libraries = ("numpy", "scipy", "polars", "scikit-learn", "matplotlib")
    used = settings | {"honestfit": honestfit, "Python": platform.python_version()}
    used |= {name: version(name) for name in libraries}
    return Table([label(), label()], [[Cell(name), Cell(value)] for name, value in used.items()])
