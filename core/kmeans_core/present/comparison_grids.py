"""Builds the tables that compare a run with other runs, with a column, and across k."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kmeans_core.base.wording import decimals_for, number, percent, plural
from kmeans_core.insight.agreement import CLEAR_MATCH
from kmeans_core.present.grid import Cell, Grid, Heading, Row
from kmeans_core.present.result_grids import cluster_headings
from kmeans_core.recipe.words import differing_settings
from kmeans_core.run.compare.by_k import KScores
from kmeans_core.run.compare.preparations import PreparationTrial
from kmeans_core.run.compare.with_column import ColumnComparison
from kmeans_core.run.result import Result

# For each field of `KScores`: its heading, whether higher is better, and its tooltip.
_K_SCORES = {
    "separation": ("Separation", True, "The silhouette, on a sample. Higher is better."),
    "stability": ("Stability", True, "How fully the clusters come back. Higher is better."),
    "calinski_harabasz": (
        "Calinski-Harabasz",
        True,
        "The spread between the clusters over the spread inside them. Higher is better.",
    ),
    "davies_bouldin": (
        "Davies-Bouldin",
        False,
        "The clusters' widths over the distances to their neighbours. Lower is better.",
    ),
}


def differences_in_brief(run: Result, current: Result) -> str:
    """Return the settings in which `run` differs, such as "Columns: without Income"."""
    own, now = (replace(each.recipe, k=each.fitted_k) for each in (run, current))
    parts = [f"{title}: {words}" for title, words, _ in differing_settings(own, now)]
    return "; ".join(parts) or "Nothing"


def column_grid(comparison: ColumnComparison) -> tuple[Grid, list[int]]:
    """Return a table of clusters against a column's levels, and the order of those levels."""
    counts, result = comparison.overlap.counts, comparison.result
    masses = comparison.overlap.masses
    across = np.flatnonzero(counts.any(axis=0)).tolist()
    # Order a category's levels by the cluster that has most of each.
    if comparison.column.numbers is None:
        across.sort(key=lambda level: (counts[:, level].argmax(), -counts[:, level].max()))

    def row(cluster: int) -> Row:
        def cell(index: int) -> Cell:
            level = across[index]
            if not (count := int(counts[cluster, level])):
                return Cell("·")
            share = masses[cluster, level] / (masses[cluster].sum() or 1)
            of_level = masses[cluster, level] / (masses[:, level].sum() or 1)
            tip = (
                f"{plural(count, 'row')}: {percent(share)} of the cluster, and "
                f"{percent(of_level)} of {comparison.levels[level]}. "
                "Click to see them."
            )
            return Cell(f"{count:,}", -0.1 - 0.7 * share, tip)

        return Row(result.names[cluster], cell, cluster=cluster)

    headings = [Heading(comparison.levels[level]) for level in across]
    return Grid(headings, [row(cluster) for cluster in range(result.k)]), across


def survival_grid(result: Result, tried: Sequence[PreparationTrial]) -> Grid:
    """Return a table of how well each cluster recurs under other scalings, logs and distances."""

    def row(each: PreparationTrial) -> Row:
        def cell(index: int) -> Cell:
            if index == result.k:
                return Cell(number(each.agreement, 2), tip="The adjusted Rand index.")
            share = float(each.survival[index])
            tip = (
                f"Its best match shares {percent(share)} of the rows in either (Jaccard). "
                f"From {percent(CLEAR_MATCH)} the cluster survives."
            )
            return Cell(percent(share), 0.0 if share >= CLEAR_MATCH else 1 - share, tip)

        return Row(each.title, cell)

    return Grid([*cluster_headings(result.names), Heading("Agreement")], [*map(row, tried)])


def k_scores_grid(scores: Sequence[KScores], *, curve_is_cost: bool) -> Grid:
    """Return a table with a row of scores for each k, and the best of each score shaded."""
    curve = "Cost" if curve_is_cost else "BIC"
    places = decimals_for(min((abs(s.curve) for s in scores if s.curve), default=0))
    columns = {curve: [Cell(number(each.curve, places)) for each in scores]}
    for field, (heading, more_is_better, about) in _K_SCORES.items():
        values = np.array([getattr(each, field) for each in scores])
        if np.isnan(values).all():
            continue
        best = np.nanmax(values) if more_is_better else np.nanmin(values)
        decimals = min(2, decimals_for(np.nanmax(values)))
        columns[heading] = [Cell(number(v, decimals), -0.6 * (v == best), about) for v in values]
    lines = zip(scores, zip(*columns.values(), strict=True), strict=True)
    rows = [Row(plural(each.k, "cluster"), cells.__getitem__) for each, cells in lines]
    return Grid([Heading(heading) for heading in columns], rows)
