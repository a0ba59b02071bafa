"""Describes a replication: whether clusters found in some rows recur when the rest are fitted."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.wording import join_names, level_label
from kmeans_core.insight.agreement import CLEAR_MATCH
from kmeans_core.insight.contrasts.survey import level_of_rows
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.profile import NumberProfile
from kmeans_core.present.grid import Cell, Grid, NumberCell, Row
from kmeans_core.present.result_grids import cluster_headings
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.present.summary.highlights import MOST_PROFILE_LINES
from kmeans_core.run.compare.replication import Replication
from kmeans_core.run.result import Result
from kmeans_core.tables.table import numbers_of

_SHARES = (
    "Share of the discovery rows",
    "Share of the others, placed",
    "Share of the others, refitted",
)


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
    """Return notes on how the rows were split to replicate the clusters, and on the table."""
    first, rest = found.rows
    edits = " Edits were not repeated." * bool(
        result.recipe.in_effect("edits") or result.recipe.moves
    )
    return [
        f"The discovery rows are {found.discovery.words} ({result.counted(first)}). The other "
        f"{rest:,} were placed in their clusters, and also refitted by themselves.{edits}",
        f"A cluster replicates if those two labellings overlap by {CLEAR_MATCH} or more. The "
        f"discovery fit agrees with the clusters of all rows at {found.likeness:z.2f}.",
    ]


def replication_grid(
    found: Replication, names: Sequence[str], hidden: Sequence[int] = (), means: Sequence[Row] = ()
) -> Grid:
    """Return each cluster's overlap and shares, above any `means`. `hidden` clusters get dashes."""
    shown = np.where(np.isin(range(len(names)), hidden), np.nan, 1)
    overlaps = [figures.plain(overlap, 2) for overlap in found.jaccard * shown]
    cells = [
        Cell(each.text, 0.6 * (each.value < CLEAR_MATCH), figures=(each,)) for each in overlaps
    ]
    rows = [Row("Jaccard overlap", cells.__getitem__)]
    for label, shares in zip(_SHARES, found.shares * shown, strict=True):
        rows.append(_row(label, [figures.share(share, 1) for share in shares]))
    title = [Row("In the discovery fit, and in the refit")] if means else []
    return Grid(cluster_headings(names), [*rows, *title, *means])


def replication_means(
    found: Replication, evidence: Evidence, outcome: str | None,
    may_show: Callable[[Floats, Ints], bool] | None = None,
) -> Iterator[Row]:  # fmt: skip
    """Yield table rows of cluster means or rates, in the first fit and in its replication.

    They cover the outcome and the main clustered columns. `may_show` gets a column's values and one
    fit's labels, and can refuse that column.
    """
    result, (first, _, refitted) = evidence.findings.result, found.labels
    chosen = dict.fromkeys([evidence.named(outcome), *evidence.used[:MOST_PROFILE_LINES]])
    for column in filter(None, chosen):
        label = evidence.label(column)
        if isinstance(column, NumberProfile):
            values = numbers_of(column.column)
        else:
            codes, level = level_of_rows(column), figures.telling_level(column)
            values = np.where(codes < 0, np.nan, codes == level)
            label = level_label(label, column.levels[level])
        if may_show and not (may_show(values, first) and may_show(values, refitted)):
            continue
        for labels, words in (first, label), (refitted, "in the refit"):
            means = Groups(labels, result.k, result.groups.weights).means(values)[:-1]
            if isinstance(column, NumberProfile):
                numbers = [figures.in_units(column, mean) for mean in means]
            else:
                numbers = [figures.share(mean, 1) for mean in means]
            yield _row(words, numbers, minor=labels is refitted)


def _row(label: str, numbers: Sequence[NumberCell], *, minor: bool = False) -> Row:
    return Row(
        label, [Cell(each.text, figures=(each,)) for each in numbers].__getitem__, minor=minor
    )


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
