"""Where a pass over a table's parts runs."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from honestfit.runtime import progress
from honestfit.runtime.threads import ordered_map
from honestfit.tables.parts import Part

Summary = TypeVar("Summary")
Task = Callable[[Part], Summary]


class Runner:
    """Runs on this machine's threads."""

    local = True  # loaded parts can stay in this process

    def fold(
        self,
        tasks: Sequence[tuple[Task[Summary], Part]],
        merge: Callable[[Summary, Summary], Summary],
        label: str,
    ) -> Summary:
        """Run each task on its part, and merge the results in the parts' order."""
        with progress.stage(label, len(tasks)) as advance:
            mapper = ordered_map if len(tasks) > 1 else map
            summaries = mapper(lambda pair: pair[0](pair[1]), tasks)
            total = next(summaries)
            advance(1)
            for summary in summaries:
                total = merge(total, summary)
                advance(1)
        return total

    def close(self) -> None:
        """Release what the runner holds."""
