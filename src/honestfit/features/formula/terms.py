"""A formula's terms, expanded by the rules of R's `terms` (Wilkinson and Rogers' notation)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from honestfit.errors import InputError
from honestfit.features.formula.syntax import Call, Name, Node, columns_in, deparse, parse, walk

MOST_TERMS = 5000
_MOST_PRODUCTS = 200 * MOST_TERMS  # before repeats are removed
_DEEPEST_EXPRESSION = 100  # well within Python's limit on recursion
_OPERATORS = ("+", "-", "*", "/", ":", "^", "%in%")

_Term = frozenset[int]  # the positions of its variables


@dataclass(frozen=True, eq=False)
class Formula:
    """The right side of a formula. A variable is a column or a function of columns."""

    variables: tuple[Node, ...]  # in the order of their first mention
    labels: tuple[str, ...]  # R's name for each variable
    terms: tuple[tuple[int, ...], ...]  # products of variables, lower orders first
    intercept: bool
    offsets: tuple[Node, ...]

    @property
    def columns(self) -> list[str]:
        """The columns that the terms and offsets read."""
        used = (*self.variables, *self.offsets)
        return list(dict.fromkeys(name for node in used for name in columns_in(node)))


def split_formula(text: str) -> tuple[Node | None, Node]:
    """Return what stands before the ~, if anything does, and what stands after it."""
    if "~" not in text:
        raise InputError(f"The formula {text!r} has no ~. Write it as: target ~ x + z")
    match parse(text):
        case Call("~", (left, right)):
            return left, right
        case Call("~", (right,)):
            return None, right
    raise InputError(f"Cannot read the formula {text!r}. Write it as: target ~ x + z")


def parse_formula(
    text: str, predictors: Sequence[str], spell: Callable[[str], str], constants: Mapping[str, Node]
) -> Formula:
    """Expand a formula, in which `.` stands for `predictors`.

    A name is one of the `constants`, such as pi, or else a column, which `spell` finds.
    """

    def as_in_table(name: str) -> Node:
        return Name(name if name in constants else spell(name))

    def with_values(node: Node) -> Node:
        return _substituted(node, lambda name: constants.get(name, Name(name)))

    expansion = _Expansion(text, predictors, as_in_table)
    terms = expansion.terms(split_formula(text)[1])
    nodes = expansion.variables
    offsets = {at: node for at, node in enumerate(nodes) if _is_offset(node)}
    if any(len(term) > 1 and not term.isdisjoint(offsets) for term in terms):
        raise InputError(f"The formula {text!r} multiplies an offset. Add it with + instead.")
    terms = sorted((term for term in terms if term.isdisjoint(offsets)), key=len)
    if not terms and not expansion.intercept:
        raise InputError(f"The formula {text!r} has no terms. Add one after the ~.")
    used = sorted(frozenset().union(*terms))
    position = {old: new for new, old in enumerate(used)}
    return Formula(
        variables=tuple(with_values(nodes[at]) for at in used),
        labels=tuple(deparse(nodes[at]) for at in used),
        terms=tuple(tuple(position[at] for at in sorted(term)) for term in terms),
        intercept=expansion.intercept,
        offsets=tuple(map(with_values, offsets.values())),
    )


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset"


def _substituted(node: Node, meaning: Callable[[str], Node]) -> Node:
    """Return a tree with each name replaced by its meaning."""
    if isinstance(node, Call):
        arguments = tuple(_substituted(each, meaning) for each in node.arguments)
        keywords = tuple((key, _substituted(value, meaning)) for key, value in node.keywords)
        return Call(node.function, arguments, keywords)
    return meaning(node.text) if isinstance(node, Name) else node


class _Expansion:
    """Turns a tree into terms, while noting its variables and whether it keeps the intercept."""

    def __init__(
        self, text: str, predictors: Sequence[str], resolve: Callable[[str], Node]
    ) -> None:
        self.text, self.predictors, self.resolve = text, predictors, resolve
        self.variables: list[Node] = []
        self.intercept = True
        self._positions: dict[str, int] = {}

    def terms(self, node: Node, removing: bool = False) -> list[_Term]:
        """Expand `node`. While `removing`, 1 takes the intercept away and 0 puts it back."""
        # A long sum is a deep tree, so its left edge is followed without recursion.
        operations = []
        while isinstance(node, Call) and len(node.arguments) == 2 and node.function in _OPERATORS:
            operations.append((node.function, node.arguments[1]))
            node = node.arguments[0]
        terms = self._operand(node, removing)
        for operator, right in reversed(operations):
            terms = self._distinct(self._apply(operator, terms, right, removing))
        return terms

    def _operand(self, node: Node, removing: bool) -> list[_Term]:
        match node:
            case float() | bool() if node in (0, 1):
                self.intercept = bool(node) != removing
                return []
            case Name("."):
                return self._distinct(self._variable(Name(name)) for name in self.predictors)
            case Call("(" | "+", (inside,)):
                return self.terms(inside, removing)
            case Call("-", (inside,)):
                self.terms(inside, not removing)
                return []
            case Call("|" | "||", (_, group)):
                raise InputError(
                    f"The formula {self.text[:200]!r} has a random or absorbed effect after |, "
                    "which honestfit does not fit. Leave it out, and add "
                    f"--group {self._spelled(group)} to cluster the errors and hold out whole "
                    "groups."
                )
            case Name() | Call():
                self._spelled(node)  # refuses a tree that is too deep to resolve
                return [self._variable(_substituted(node, self.resolve))]
        raise InputError(f"The formula {self.text!r} has a bare number or text. Put it in I().")

    def _apply(self, operator: str, left: list[_Term], node: Node, removing: bool) -> list[_Term]:
        if operator == "^":
            return self._power(left, node)
        if operator == "-":
            removed = set(self.terms(node, not removing))
            return [term for term in left if term not in removed]
        right = self.terms(node, removing)
        if operator == "+":
            return left + right
        if operator == ":":
            return self._products(left, right)
        if not left and operator in ("*", "/"):
            # R silently drops the right side too.
            raise InputError(
                f"The formula {self.text[:200]!r} has no term before a {operator}. Put "
                "arithmetic in I(), as in I(1/x)."
            )
        if operator == "*":
            return left + right + self._products(left, right)
        if operator == "/":
            return left + self._products([frozenset().union(*left)], right)
        return self._products(left, [frozenset().union(*right)])  # %in%

    def _power(self, base: list[_Term], exponent: Node) -> list[_Term]:
        if not isinstance(exponent, float) or exponent < 1 or not exponent.is_integer():
            raise InputError(
                f"In the formula {self.text!r}, ^ needs a whole number, the highest order of "
                "product. For a power of a column, write I(x^0.5)."
            )
        terms = base
        for _ in range(int(exponent) - 1):
            before, terms = terms, self._distinct(self._products(base, terms))
            if len(terms) == len(before):
                break
        return terms

    def _products(self, left: list[_Term], right: list[_Term]) -> list[_Term]:
        if len(left) * len(right) > _MOST_PRODUCTS:
            raise self._too_many()
        return [one | other for one in left for other in right]

    def _distinct(self, terms: Iterable[_Term]) -> list[_Term]:
        distinct = list(dict.fromkeys(terms))
        if len(distinct) > MOST_TERMS:
            raise self._too_many()
        return distinct

    def _too_many(self) -> InputError:
        return InputError(
            f"The formula {self.text[:200]!r} expands to too many terms (the limit is "
            f"{MOST_TERMS:,}). For high orders of all columns, use --order."
        )

    def _variable(self, node: Node) -> _Term:
        position = self._positions.setdefault(self._spelled(node), len(self.variables))
        if position == len(self.variables):
            self.variables.append(node)
        return frozenset([position])

    def _spelled(self, node: Node) -> str:
        """Return the text that identifies a variable, refusing one that is too deep to follow."""
        if max(depth for _, depth in walk(node)) > _DEEPEST_EXPRESSION:
            raise InputError(
                f"A term of {self.text[:200]!r} has over {_DEEPEST_EXPRESSION} operations in a "
                "row. Make it a column of the table."
            )
        return deparse(node, backticks=True)
