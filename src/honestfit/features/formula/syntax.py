"""R's expression syntax: from text to a tree, and from a tree back to R's own spelling.

The tree is only data. Nothing in a formula is ever run as code.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from honestfit.errors import InputError

_MOST_CHARACTERS, _DEEPEST_BRACKETS = 20_000, 50


@dataclass(frozen=True)
class Name:
    """A name, which is usually that of a column."""

    text: str


@dataclass(frozen=True)
class Call:
    """A function or an operator with its arguments. As in R, brackets are the function "("."""

    function: str
    arguments: tuple["Node", ...]
    keywords: tuple[tuple[str, "Node"], ...] = ()


Node = Name | Call | bool | float | str  # a str is quoted text

# How tightly each operator binds, from R's `?Syntax`.
_BINARY = {
    "~": 1,
    **dict.fromkeys(("|", "||"), 2),
    **dict.fromkeys(("&", "&&"), 3),
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 5),
    **dict.fromkeys(("+", "-"), 6),
    **dict.fromkeys(("*", "/"), 7),
    **dict.fromkeys(("%in%", "%%", "%/%"), 8),
    ":": 9,
    "^": 11,
}
_UNARY = {"~": 1, "!": 4, "+": 10, "-": 10}
_WRITTEN_WITHOUT_SPACES = ("/", "^", ":", "%%", "%/%")
_PLAIN_NAME = r"[\w.]+"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)L?(?![\w.])
      | (?:(?:stats|splines)::)?(?P<name>{_PLAIN_NAME})
      | `(?P<quoted_name>[^`]*)`
      | (?P<text>"[^"]*"|'[^']*')
      | (?P<mark>%in%|%/?%|\*\*|[<>=!]=|\|\||&&|\S)
    )""",
    re.VERBOSE,
)


def parse(text: str) -> Node:
    """Return the tree of an R expression."""
    if len(text) > _MOST_CHARACTERS:
        raise InputError(
            f"A formula may have {_MOST_CHARACTERS:,} characters. Use . for all columns."
        )
    parser = _Parser(text)
    tree = parser.expression(0, 0)
    parser.expect("")
    return tree


class _Parser:
    """Precedence climbing over a list of (kind, text) tokens, which ends with an empty mark."""

    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0
        found = _TOKEN.finditer(text.rstrip())
        tokens = [(str(each.lastgroup), each[str(each.lastgroup)]) for each in found]
        self.tokens = [("mark", "^") if each == ("mark", "**") else each for each in tokens]
        self.tokens += [("mark", "")] * 2

    def mark(self, ahead: int = 0) -> str | None:
        """Return the next token if it is an operator or a bracket."""
        kind, text = self.tokens[self.position + ahead]
        return text if kind == "mark" else None

    def accept(self, mark: str) -> bool:
        if self.mark() != mark:
            return False
        self.position += 1
        return True

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            raise self.unexpected()

    def unexpected(self) -> InputError:
        found = self.tokens[self.position][1]
        cause = f"{found!r} is not expected where it stands" if found else "it ends too early"
        return InputError(
            f"Cannot read the formula {self.text[:200]!r}: {cause}. Write it as in R, such as "
            "y ~ x + log(z), and put names with spaces or signs in `backticks`."
        )

    def expression(self, binding: int, depth: int) -> Node:
        """Read operands for as long as their operators bind more tightly than `binding`."""
        if depth > _DEEPEST_BRACKETS:
            raise InputError(f"The formula {self.text[:200]!r} is nested too deeply. Simplify it.")
        left = self.operand(depth + 1)
        while (operator := self.mark()) in _BINARY and _BINARY[operator] > binding:
            self.position += 1
            # Only ^ groups from the right.
            strength = _BINARY[operator] - 1 if operator == "^" else _BINARY[operator]
            left = Call(operator, (left, self.expression(strength, depth + 1)))
        return left

    def operand(self, depth: int) -> Node:
        kind, text = self.tokens[self.position]
        if kind == "mark" and text != "(" and text not in _UNARY:
            raise self.unexpected()
        self.position += 1
        if kind == "number":
            return float(text)
        if kind == "text":
            return text[1:-1]
        if kind == "name" and self.accept("("):
            return self.call(text, depth)
        if kind == "name" and text in ("TRUE", "FALSE"):
            return text == "TRUE"
        if kind != "mark":
            return Name(text)
        if text in _UNARY:
            return Call(text, (self.expression(_UNARY[text], depth),))
        inside = self.expression(0, depth)
        self.expect(")")
        return Call("(", (inside,))

    def call(self, function: str, depth: int) -> Call:
        arguments: list[Node] = []
        keywords: list[tuple[str, Node]] = []
        while not self.accept(")"):
            if arguments or keywords:
                self.expect(",")
            kind, text = self.tokens[self.position]
            if kind == "name" and self.mark(ahead=1) == "=":
                self.position += 2
                keywords.append((text, self.expression(0, depth)))
            else:
                arguments.append(self.expression(0, depth))
        return Call(function, tuple(arguments), tuple(keywords))


def deparse(node: Node, *, backticks: bool = False) -> str:
    """Spell a tree as R's `deparse` does, which is how R names coefficients."""
    if isinstance(node, Name):
        quoted = backticks and not re.fullmatch(_PLAIN_NAME, node.text)
        return f"`{node.text}`" if quoted else node.text
    if isinstance(node, bool):
        return "TRUE" if node else "FALSE"
    if isinstance(node, float):
        return spell_number(node)
    if isinstance(node, str):
        return f'"{node}"'
    function = node.function
    parts = [deparse(each, backticks=backticks) for each in node.arguments]
    if function in _BINARY and len(parts) == 2:
        return (function if function in _WRITTEN_WITHOUT_SPACES else f" {function} ").join(parts)
    if function in _UNARY:
        return function + parts[0]
    parts += [f"{key} = {deparse(value, backticks=backticks)}" for key, value in node.keywords]
    return f"{function.removesuffix('(')}({', '.join(parts)})"


def spell_number(value: float) -> str:
    """Write a number to 15 digits, with an exponent only where that is shorter, as R does."""
    plain = f"{value:z.15g}"
    scientific = re.sub(r"\.?0*e", "e", f"{value:.14e}")
    return scientific if len(scientific) < len(plain) else plain


def walk(node: Node) -> Iterator[tuple[Node, int]]:
    """Yield every node of a tree from left to right, with its depth."""
    stack = [(node, 0)]
    while stack:
        node, depth = stack.pop()
        yield node, depth
        if isinstance(node, Call):
            children = [*node.arguments, *(value for _, value in node.keywords)]
            stack += [(child, depth + 1) for child in reversed(children)]


def columns_in(node: Node) -> list[str]:
    """Return the distinct names in a tree."""
    return list(dict.fromkeys(each.text for each, _ in walk(node) if isinstance(each, Name)))
