"""Blocks as lines of text. Marks carry every meaning that colour does."""

from collections.abc import Sequence

from honestfit.views.blocks import Block, Table, Text
from honestfit.views.terminal.grid import grid
from honestfit.views.terminal.lines import BOLD, RED, WIDTH, YELLOW, paint
from honestfit.views.text import one_line, wrap

_MARKS = {"alarm": "!! ", "warning": "  ! ", "note": "  - "}
_COLOURS = {"title": BOLD, "heading": BOLD, "lead": BOLD, "alarm": RED, "warning": YELLOW}


def render(blocks: Sequence[Block], colour: bool) -> str:
    lines: list[str] = []
    for index, block in enumerate(blocks):
        if index and _stands_apart(blocks[index - 1], block):
            lines.append("")
        lines += grid(block, colour) if isinstance(block, Table) else _text(block, colour)
    return "\n".join(lines)


def _stands_apart(before: Block, block: Block) -> bool:
    if isinstance(before, Table) or isinstance(block, Table):
        return True
    if block.tone == "aside":
        return before.tone not in ("title", "aside")
    return block.tone in ("heading", "lead", "alarm") and before.tone != "heading"


def _text(block: Text, colour: bool) -> list[str]:
    mark = _MARKS.get(block.tone, "")
    indent = " " * len(mark)
    first, *rest = wrap(one_line(block.text), WIDTH - len(mark))
    code = _COLOURS.get(block.tone) if colour else None
    lines = [paint(line, code) for line in (mark + first, *(indent + line for line in rest))]
    return [*lines, f"{indent}{block.before_fix}: {one_line(block.fix)}"] if block.fix else lines
