"""Warns about clusters that hold only a few outliers."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import join_names
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.prepare.row_word import counted
from kmeans_core.recipe.recipe import Recipe

HANDFUL = 10


def check_clusters(
    recipe: Recipe, prepared: Prepared, labels: Ints, sizes: tuple[int, ...]
) -> Iterator[Notice]:
    """Yield a notice if some clusters are so small that they are only outliers."""
    # Set the size up to which a cluster counts as outliers. It grows with the table, but is at most
    # 2% of the rows and 5% of the largest cluster, so a small table cut into many clusters gets no
    # warning.
    total = len(labels)
    most = min(max(HANDFUL, total // 10_000), total // 50, max(sizes) // 20)
    tiny = [cluster for cluster, size in enumerate(sizes) if size <= most]
    if not tiny:
        return
    rows = prepared.rows[np.isin(labels, tiny)].tolist()
    numbers = join_names([str(cluster + 1) for cluster in tiny])
    subject = f"Cluster {numbers} is" if len(tiny) == 1 else f"Clusters {numbers} are"
    count = counted(len(rows), recipe.rows_are).replace(" ", " outlying ", 1)
    text = f"{subject} just {count}, not a group to act on."
    yield Notice("outlier-cluster", text, (recipe.setting_aside(rows),), rows)


def without_repeats(notices: tuple[Notice, ...]) -> tuple[Notice, ...]:
    """Drop the notice about extreme values if their rows are reported as an outlier cluster."""
    outlying = {row for n in notices if n.name == "outlier-cluster" for row in n.rows}
    return tuple(n for n in notices if n.name != "lone-value" or not outlying.issuperset(n.rows))
