"""Where a pass over a table's parts runs."""

from collections.abc import Callable, Sequence

from honestfit.runtime.threads import Summary, map_and_merge
from honestfit.tables.parts import Part

Task = Callable[[Part], Summary]


class Runner:
    """Runs a pass on this machine's threads."""

    local = True  # loaded parts can stay in this process

    def reduce(
        self,
        tasks: Sequence[tuple[Task[Summary], Part]],
        merge: Callable[[Summary, Summary], Summary],
        label: str,
    ) -> Summary:
        """Run each task on its part, and merge the results in the parts' order."""
        return map_and_merge(lambda pair: pair[0](pair[1]), tasks, merge, label)

    def close(self) -> None:
        """Release what the runner holds."""
