"""The HTML templates, in which every value is escaped."""

import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from honestfit.views.text import plain_text

_WHOLE = re.compile(r"(?<= )--[a-z-]{1,16}|\by ~ \.")


def fill(template: str, **values: object) -> str:
    """Render the named template with these values."""
    return _environment().get_template(template).render(values)


def asset(name: str) -> Markup:
    """Return one of our own style sheets or scripts, to be embedded without escaping."""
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
    environment.filters["kind"] = lambda element: type(element).__name__
    environment.filters["prose"] = _prose
    return environment


def _prose(text: str) -> Markup:
    """Escape text, and keep each option and each rung's formula from breaking across lines."""
    escaped = str(escape(plain_text(text)))
    return Markup(_WHOLE.sub(r'<span class="hf-whole">\g<0></span>', escaped))
