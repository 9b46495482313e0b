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
from honestfit.views.blocks import Block, Cell, Table, Text, label
from honestfit.views.plotting import scatter, squares
from honestfit.views.plotting.catalogue import drawings
from honestfit.views.report import paper
from honestfit.views.report.paper import Copyable
from honestfit.views.report.pictures import Picture, picture
from honestfit.views.report.slider import Slider, slider
from honestfit.views.tabulation import audit as audit_tables
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.tabulation import simulation as simulation_tables
from honestfit.views.wording import audit, explanation, job, ladder, scores, simulation


class Command(NamedTuple):
    text: str


Part = Block | Picture | Slider | Copyable | Command
Sections = dict[str, Sequence[Part]]  # by topic; one without parts is left out


class Outline(NamedTuple):
    title: str
    verdict: Sequence[Part]
    sections: Sections
    appendices: Sections


class _Gallery:
    """Draws a result's figures as they are asked for. One that does not apply gives no parts."""

    def __init__(self, result: Result) -> None:
        self._drawings = drawings(result)

    def __call__(self, kind: str, headed: bool = False) -> list[Part]:
        if (drawing := self._drawings.get(kind)) is None:
            return []
        return [*[Text(drawing.finding, "heading")] * headed, picture(kind, drawing)]


def outline(result: Result) -> Outline:
    """Return the title, verdict, sections and appendices of a result's report."""
    if isinstance(result, LadderResult):
        return _ladder(result, _Gallery(result))
    if isinstance(result, ScoreResult):
        return _score(result, _Gallery(result))
    assert isinstance(result, SimulationResult)
    return _simulation(result, _Gallery(result))


def _ladder(result: LadderResult, figure: _Gallery) -> Outline:
    flexibility = ladder.flexibility(result)
    moving: list[Part] = [moved] if (moved := slider(result)) else []
    if isinstance(result, AuditResult) and result.run.about:
        taught: list[Part] = [*sections.lesson(result), *moving, *figure("error")]
        taught += [*lesson.criteria(result), *lesson.cures(result)]
        errors: list[Part] = []
    else:
        taught = []
        drawn = [*moving, *figure("error")]
        errors = [*ladder.lesson(result).blocks(), *drawn] if drawn else []
    if isinstance(result, AuditResult):
        verdict, opening = sections.verdict(result), flexibility.blocks()
        table = [ladder_tables.overview(result), *sections.ladder_notes(result)]
        middle = _audit_sections(result, figure)
    else:
        verdict = [Text(flexibility.heading + ".", "lead"), *sections.texts([flexibility.detail])]
        opening, table, middle = (
            [Text(ladder.fit_gap(result), "heading")],
            sections.ladder_scores(result),
            {},
        )
    body: Sections = {
        "The lesson": taught,
        "Before you quote it": [*sections.checks(result), *sections.left_out(result)],
        "Your formulas": [*formula_sections.in_full(result), *figure("slopes", headed=True)],
        "Flexibility": [*opening, *figure("r2"), *table, *sections.repeats(result), *errors],
        **middle,
        "Where it misses": [
            *_misses(result, figure),
            *figure("calibration", headed=True),
            *_squares(result, figure),
        ],
        "More rows": _more_rows(result, figure) if isinstance(result, AuditResult) else [],
        "For your paper": [_PAPER, *paper.for_ladder(result)],
    }
    notes = sections.texts([job.row_use(result), *result.run.about], "aside")
    return Outline(
        job.title(result), [*job.alarms(result), *verdict, *notes], body, _appendices(result)
    )


_PAPER = Text("Methods, results and tables, ready to copy", "heading")


def _audit_sections(result: AuditResult, figure: _Gallery) -> Sections:
    rests = (
        [*explanation.reliance(result).blocks(), *figure("importance")] if result.importance else []
    )
    # Curves fitted to noise look just as convincing as real ones.
    if audit.shows_skill(result):
        rests += [*figure("effects", headed=True), *figure("pairs", headed=True)]
    return {
        "Candidates": [
            *audit.candidates(result).blocks(),
            *figure("candidates"),
            audit_tables.candidates(result, result.candidates),
            *sections.small_print([explanation.prior(result), explanation.usual_interval(result)]),
            *figure("penalty", headed=True),
            *figure("lasso", headed=True),
        ],
        "What it rests on": rests,
    }


def _misses(result: LadderResult | ScoreResult, figure: _Gallery) -> list[Part]:
    if (cloud := scatter.held_out(result)) is None:
        return []
    return [*scores.misses(cloud.scores, cloud.target).blocks(), *figure("predictions")]


def _squares(result: LadderResult | ScoreResult, figure: _Gallery) -> list[Part]:
    if not (drawn := figure("squares")):
        return []
    cloud = squares.clouds_of(result)[-1]
    return [*scores.squares(cloud.scores, cloud.model, cloud.rows).blocks(), *drawn]


def _more_rows(result: AuditResult, figure: _Gallery) -> list[Part]:
    verdict = explanation.more_rows(result)
    return [*verdict.blocks(), *figure("learning")] if verdict else []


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


def _score(result: ScoreResult, figure: _Gallery) -> Outline:
    body: Sections = {
        "Comparison": [*sections.score_comparison(result), *figure("differences")],
        "Where it misses": _misses(result, figure),
        "What R² measures": [*_squares(result, figure), *sections.score_gap(result)],
        "For your paper": [_PAPER, *paper.for_score(result)],
    }
    appendices: Sections = {"Versions": [_versions(__version__)]}
    return Outline(scores.title(result), sections.score_verdict(result), body, appendices)


def _simulation(result: SimulationResult, figure: _Gallery) -> Outline:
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
