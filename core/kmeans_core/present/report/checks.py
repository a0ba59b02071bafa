"""Builds the sections that a reviewer asks for: centres, the dendrogram and the replication."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.notices import UserError
from kmeans_core.insight.profiles.profile import NumberProfile
from kmeans_core.present.centers import squares_rows, z_row
from kmeans_core.present.grid import Grid, Heading
from kmeans_core.present.replication import (
    replication_grid,
    replication_headline,
    replication_means,
    replication_notes,
)
from kmeans_core.present.report.blocks import DendrogramPlot, Picture, Section, TableBlock
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.result_grids import cluster_headings
from kmeans_core.run.compare.replication import Replication, replicate
from kmeans_core.run.result import Result
from kmeans_core.run.segments.hierarchy import Hierarchy
from kmeans_core.store.privacy.people import (
    FEWEST_PEOPLE,
    is_few,
    people_among,
    people_in_working_rows,
    tiny_clusters,
)


def centers_section(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    """Yield the section of centres as z-scores and sums of squares, for a journal-style report."""
    result, evidence = shown.result, shown.summary.evidence
    if shown.view.table_style == "plain" or result.k == 1:
        return
    listed = (evidence.named(name) for name in shown.summary.table.columns)
    numbers = [p for p in listed if isinstance(p, NumberProfile) and p in evidence.used]
    rows = [z_row(found, result, evidence.label(found)) for found in numbers]
    notes = ["A centre is the cluster's mean z-score, by the population standard deviation."]
    notes *= bool(rows)
    if result.recipe.algorithm.lowers_cost:
        rows += squares_rows(result, ~tiny_clusters(result))
        weighted = ", with the weights scaled to a mean of 1" * bool(result.recipe.row_weight)
        notes.append(f"Sums of squares are in the scaling and distance of the fit{weighted}.")
    if rows:
        grid = Grid([*cluster_headings(result.names), Heading(f"All {result.rows_are}")], rows)
        title = "Centres in z units" if numbers else "Sums of squares"
        yield Section(title, "", [TableBlock(grid, notes)])


def dendrogram_section(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    """Yield the method's tree, down to the smallest groups that hold enough people to be shown."""
    result = shown.result
    if not result.recipe.algorithm.builds_tree or result.recipe.kept_from:
        return
    hierarchy = Hierarchy(shown.findings.clusterer(shown.progress))
    branches = hierarchy.branches(
        result, shown.progress, may_show=lambda rows: people_among(result, rows) >= FEWEST_PEOPLE
    )
    if branches:
        lead = (
            "Two groups join at the height of their distance. Each leaf is a group of "
            f"{FEWEST_PEOPLE} or more, with a bar for its size."
        )
        yield Section(
            "Dendrogram", lead, [Picture("A dendrogram", DendrogramPlot(result, branches))]
        )


def shown_replication(shown: Disclosure) -> Replication | None:
    """Return the check that the clusters recur in held-out rows, if the user asked for it.

    Raise `UserError` if either set of rows has too few people to be reported.
    """
    if shown.view.discovery is None:
        return None
    try:
        found = replicate(shown.findings, shown.view.discovery, shown.progress)
        if any(people_among(shown.result, side >= 0) < FEWEST_PEOPLE for side in found.labels):
            raise UserError(f"One of its two parts has under {FEWEST_PEOPLE} people.")
    except UserError as error:
        raise UserError(
            f"The replication cannot be reported. {error} Or leave that section out."
        ) from None
    return found


def _is_shared(result: Result, values: Floats, labels: Ints) -> bool:
    """Return whether each cluster's mean rests on enough people, and locates no rare value."""
    known = (labels >= 0) & ~np.isnan(values)
    if not known.any():
        return False
    counts = people_in_working_rows(result, np.where(known, labels, -1), result.k)
    unusual = known & (values != np.quantile(values[known], 0.5, method="higher"))
    return not is_few(np.append(counts, people_among(result, unusual))).any()


def replication_section(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    if (found := shown_replication(shown)) is None:
        return
    result = shown.result
    counts = np.array([people_in_working_rows(result, side, result.k) for side in found.labels])
    hidden = is_few(counts).sum(axis=0) > 0
    # Hide a second cluster too: the shares add up to 100%, so a single hidden one could be worked
    # out.
    if hidden.sum() == 1:
        hidden[np.where(hidden, np.inf, counts[0]).argmin()] = True
    # Show no means if a cluster of the replication differs from the result's by only a few people,
    # since subtracting the means would reveal their values.
    apart = np.maximum(found.labels[0], found.labels[2])
    moved = [people_among(result, (apart == i) != (result.labels == i)) for i in range(result.k)]
    means = []
    if not (hidden.any() or is_few(np.array(moved)).any()):
        may_show = partial(_is_shared, result)
        means = [*replication_means(found, shown.summary.evidence, shown.view.outcome, may_show)]
    grid = replication_grid(found, result.names, np.flatnonzero(hidden).tolist(), means)
    notes = replication_notes(found, result)
    if not means:
        notes.append(f"Figures that could reveal fewer than {FEWEST_PEOPLE} people are left out.")
    yield Section("Replication", replication_headline(found), [TableBlock(grid, notes)])
