"""Puts a replication into a sentence, a table and a record for JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kmeans_core.base.wording import join_names
from kmeans_core.insight.agreement import CLEAR_MATCH
from kmeans_core.present.grid import Cell, Grid, Heading, NumberCell, Row
from kmeans_core.present.summary import figures
from kmeans_core.run.compare.replication import Replication
from kmeans_core.run.result import Result

_HEADINGS = ("Discovery rows", "Others, placed", "Others, own fit", "Jaccard overlap")


def replication_headline(found: Replication) -> str:
    """Say which clusters came back, and how well the two fits agree."""
    k, kept = len(found.jaccard), found.replicated
    lost = [str(cluster + 1) for cluster in range(k) if cluster not in kept]
    if not lost:
        outcome = "Both clusters replicate" if k == 2 else f"All {k} clusters replicate"
    elif not kept:
        outcome = "No cluster replicates"
    else:
        which = (
            f"Cluster {lost[0]} does" if len(lost) == 1 else f"Clusters {join_names(lost, 6)} do"
        )
        outcome = f"{which} not replicate"
    return f"{outcome}: adjusted Rand index {found.agreement:z.2f}, κ {found.kappa:z.2f}."


def replication_notes(found: Replication, result: Result) -> list[str]:
    """Return the sentences that say how the replication was made, and how to read its table."""
    first, rest = found.rows
    edits = " Edits were not repeated." * bool(
        result.recipe.in_effect("edits") or result.recipe.moves
    )
    return [
        f"The discovery rows are {found.discovery.words} ({result.counted(first)}). The other "
        f"{rest:,} were placed in their clusters, and also fitted by themselves.{edits}",
        f"A cluster replicates if those two labellings overlap by {CLEAR_MATCH} or more. The "
        f"discovery fit agrees with the clusters of all rows at {found.likeness:z.2f}.",
    ]


def replication_grid(found: Replication, names: Sequence[str], hidden: Sequence[int] = ()) -> Grid:
    """Return each cluster's shares and overlap. The `hidden` clusters get dashes."""

    def row(cluster: int) -> Row:
        values = np.append(found.shares[:, cluster], found.jaccard[cluster])
        *shares, jaccard = values * (np.nan if cluster in hidden else 1)
        numbers: list[NumberCell] = [figures.share(share, 1) for share in shares]
        cells = [Cell(number.text, figures=(number,)) for number in numbers]
        overlap = figures.plain(jaccard, 2)
        cells.append(Cell(overlap.text, 0.6 * (jaccard < CLEAR_MATCH), figures=(overlap,)))
        return Row(names[cluster], cells.__getitem__, cluster=cluster)

    return Grid([*map(Heading, _HEADINGS)], [*map(row, range(len(names)))])


def replication_record(found: Replication) -> dict[str, Any]:
    return {
        "column": found.discovery.column,
        "value": found.discovery.value or None,
        "rows": [*found.rows],
        "adjusted_rand": found.agreement,
        "kappa": found.kappa,
        "clusters": [
            {"shares": shares, "jaccard": jaccard}
            for shares, jaccard in zip(found.shares.T.tolist(), found.jaccard.tolist(), strict=True)
        ],
    }
