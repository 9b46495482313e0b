"""The search for related rows in a table whose user named no group."""

import numpy as np

from honestfit.arrays import Ints
from honestfit.data.chunk import Chunk
from honestfit.data.splits.copies import whole_row_keys
from honestfit.data.splits.relatives import Relatives, SameCluster, SameLabel, SameNumbers
from honestfit.features.layout import Layout
from honestfit.features.relatives.evidence import as_levels, can_be_held_out
from honestfit.features.relatives.measurements import Measurements
from honestfit.features.relatives.named import likely_group
from honestfit.features.relatives.near_copies import Clusters, find_near_copies
from honestfit.features.relatives.runs import find_runs
from honestfit.features.relatives.visits import find_fixed_measurements, joint_levels
from honestfit.tables.batch import Batch
from honestfit.tables.source import Source

_FEWEST_ROWS = 40
_MOSTLY = 0.8  # of the pairs of related rows


def find_relatives(
    source: Source, layout: Layout, rows: Chunk, whole: bool
) -> tuple[Relatives, Ints] | None:
    """Return the rule that groups related rows, and the unit of each of `rows`, if there are any.

    `rows` are in the order of the file. They are all of it if `whole`, and otherwise a sample.
    Where a column of labels names the same sets, it is the more exact rule, and is returned.
    """
    if len(rows) < _FEWEST_ROWS or (found := _search(source, layout, rows, whole)) is None:
        return None
    if (group := likely_group(rows, layout)) and group.correlation:
        level = as_levels(layout.values_of(rows, layout.names.index(group.name)))
        if can_be_held_out(level) and keeps_together(level, found[1]):
            return Relatives("group", SameLabel((group.name,))), level
    return found


def keeps_together(label: Ints, unit: Ints) -> bool:
    """Say whether most rows have the same label as the row before them in their unit."""
    order = np.argsort(unit, kind="stable")
    related = np.diff(unit[order]) == 0
    return bool(np.sum(np.diff(label[order])[related] == 0) >= _MOSTLY * np.sum(related))


def _search(
    source: Source, layout: Layout, rows: Chunk, whole: bool
) -> tuple[Relatives, Ints] | None:
    """Try each kind of relative in turn, the most exactly marked first."""
    # Exact copies are dealt with apart. Sorting by hash shuffles the rest, whatever their order.
    keys = whole_row_keys(rows.numbers, rows.codes, rows.y)
    shuffled = rows.take(np.unique(keys, return_index=True)[1])
    if len(shuffled) < _FEWEST_ROWS or not (measurements := Measurements.of(shuffled.numbers)):
        return None
    if (fixed := find_fixed_measurements(shuffled, measurements)) is not None:
        names = tuple(layout.number_names[j] for j in fixed)
        return Relatives("visits", SameNumbers(names)), joint_levels(rows.numbers[fixed])
    if (clusters := find_near_copies(shuffled, measurements)) is not None:
        listed = _list_clusters(source, layout, clusters)
        return Relatives("near-copies", listed), listed.cluster[rows.row].astype(np.int64)
    if (runs := find_runs(rows, measurements, whole)) is not None:
        return Relatives("runs", runs), np.searchsorted(runs.starts, rows.row, side="right")
    return None


def _list_clusters(source: Source, layout: Layout, clusters: Clusters) -> SameCluster:
    """Give every row of the table its nearest cluster, in one pass.

    Near-copies have the same nearest cluster even if the sample held none of them.
    """
    names = layout.number_names

    def assign(batch: Batch) -> list[Ints]:
        return [clusters.nearest_to(batch.numbers(names)).astype(np.uint16)]

    parts = source.reduce(names, assign, list.__add__, "Grouping related rows")
    return SameCluster(np.concatenate(parts))
