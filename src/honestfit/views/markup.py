"""The HTML templates, in which every value is escaped."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from honestfit.views.text import plain_text


def fill(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def asset(name: str) -> Markup:
    """One of our own style sheets or scripts, to be embedded as it stands."""
    return Markup((files("honestfit.views") / "templates" / name).read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("honestfit.views"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: plain_text(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment
