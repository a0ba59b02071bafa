"""Applies the privacy rules to an earlier file's cluster names, and to counts of who moved."""

from collections.abc import Sequence

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.insight.moves import ABSENT, Moves
from kmeans_core.run.new_data.changes import Changes
from kmeans_core.store.privacy.people import FEWEST_PEOPLE, is_few, people_in_working_rows
from kmeans_core.tables.table import Column


def counterpart(changes: Changes, earlier: int) -> int | None:
    """Return the present cluster that an earlier one became, or None if it was split or lost."""
    found = np.flatnonzero(changes.same[earlier])
    return int(found[0]) if len(found) == 1 else None


def earlier_names(changes: Changes, present: Sequence[str]) -> list[str]:
    """Return a name for each earlier cluster that reveals no tiny cluster and no rare value.

    `present` has the present clusters' names after the privacy checks. A locked cluster takes
    its present name, and so does one whose earlier name may rest on a few people.
    """
    earlier, recipe = changes.earlier, changes.result.recipe
    is_locked = bool(recipe.kept_from) and not recipe.locked_on
    used = (c for c in earlier.table.columns if c.name in earlier.model.preparation.spans)
    has_rare = any(_has_rare_values(column, earlier.labels >= 0) for column in used)
    names = []
    for cluster, name in enumerate(earlier.model.names):
        now = counterpart(changes, cluster)
        is_safe = not has_rare and np.count_nonzero(earlier.labels == cluster) >= FEWEST_PEOPLE
        if now is not None and changes.same[:, now].sum() == 1 and (is_locked or not is_safe):
            names.append(present[now])
        else:
            names.append(name if is_safe else f"Earlier group {cluster + 1}")
    return names


def _has_rare_values(column: Column, clustered: np.ndarray) -> bool:
    """Return whether a few rows hold a level, or alone differ from a column's usual number."""
    if column.numbers is None:
        codes = column.categories()[0][clustered]
        return bool(is_few(np.bincount(codes[codes >= 0])).any())
    values = column.numbers[clustered & ~np.isnan(column.numbers)]
    return len(values) > 0 and 0 < int(np.sum(values != np.median(values))) < FEWEST_PEOPLE


def shared_counts(changes: Changes, moves: Moves) -> Ints:
    """Return row counts by earlier and present cluster, with 0 for counts of too few people."""
    height, width = moves.counts.shape
    cells = moves.previous.astype(np.intp) % height * width + moves.current % width
    people = people_in_working_rows(changes.result, cells, height * width).reshape(height, width)
    people[:, ABSENT] = moves.counts[:, ABSENT]
    return np.where(people >= FEWEST_PEOPLE, moves.counts, 0)
