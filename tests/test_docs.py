"""The manual's examples run, and its lists are complete."""

import json
import re
import shlex
import shutil
from pathlib import Path
from typing import get_args

import pytest

from honestfit.cli import main
from honestfit.cli.parser import build_parser
from honestfit.results.findings import Code

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Examples that need the reader's own file or cluster are marked, and skipped.
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def in_a_copy_of_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page):
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        for command in re.findall(r"(?:^|\.venv/bin/)honestfit (.*)", code, re.MULTILINE):
            assert main(shlex.split(command, comments=True)) == 0, command


def test_the_notebook_runs():
    names, cells = {}, json.loads((ROOT / "examples/lesson.ipynb").read_text("utf-8"))["cells"]
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert round(names["lesson"].rung(5).test.rmse, 2) == 47.13


def test_every_flag_and_finding_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    commands = build_parser()._subparsers._group_actions[0].choices.values()
    flags = {flag for command in commands for flag in command._option_string_actions}
    assert not {word for word in (*flags - {"-h", "--help"}, *get_args(Code)) if word not in manual}


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            heading = f"# {anchor.replace('-', ' ')}\n"
            assert not anchor or heading in target.read_text("utf-8").lower(), (page.name, anchor)
