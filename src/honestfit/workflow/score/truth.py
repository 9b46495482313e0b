"""Reading a truth that has two labels, against which probabilities are scored."""

from honestfit.data.levels import two_levels
from honestfit.data.target import Target
from honestfit.tables.source import Source


def truth_target(source: Source, name: str, positive: str | None) -> Target:
    """Return how to read the truth. Two numbers stay numbers unless `positive` names one."""
    column = source.find(name, "--truth")
    if positive is None and column.kind != "category":
        return Target(column.name)
    return Target(column.name, levels=two_levels(source, column, positive))


def level_notes(target: Target) -> tuple[str, ...]:
    """Say which level the predictions are probabilities of, if the truth has two levels."""
    if not target.levels:
        return ()
    return (
        f"Predictions are read as the probability that {target.name} is {target.positive}, so R² "
        "is the Brier skill. --positive names the other level.",
    )
