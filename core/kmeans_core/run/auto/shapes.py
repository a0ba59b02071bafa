"""Tells whether round clusters plainly cut through groups of another shape."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress, Unreported
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.connected.graph import NeighbourGraph
from kmeans_core.methods.connected.method import Connected
from kmeans_core.methods.fitting import refit
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.methods.kmeans_method import KMeans
from kmeans_core.methods.trials.choose_k import suggest_k
from kmeans_core.numerics.contingency import adjusted_rand, cross_table
from kmeans_core.numerics.distances import cluster_centers
from kmeans_core.recipe.recipe import Recipe

CONNECTED_REASON = "Round clusters would cut through dense regions, so these follow the gaps."

# All were tuned on the tuning set of tests/benchmarks/held_out, and the FCPS and SIPU sets.
_FEWEST_ROWS, _MOST_COLUMNS = 60, 10
_HEAP = 0.05  # of the rows, with one value in a column; the steps of a count would pass for gaps
_LUMP = 0.85  # of the rows, in one group; the others are then only outliers
_ALIKE = 0.9  # the adjusted Rand index from which two clusterings count as the same
_DENSE_BORDER = 0.5  # of the links that a cut through a cluster's middle meets
_BADLY_CUT = 0.25  # of the rows, in round clusters that have such a border
_CLEANER = 0.5  # of the links that the round clusters cut


def needs_connected_groups(
    points: Floats, columns: Columns, recipe: Recipe, progress: Progress
) -> bool:
    """Return whether connected groups suit the points clearly better than k-means by `recipe`.

    Gaps must part the rows in a way that k-means cannot draw, and k-means must run its borders
    through dense regions. The cheap tests come first, and end it for most tables.
    """
    if not 1 < points.shape[1] <= _MOST_COLUMNS or any(c.kind != "number" for c in columns):
        return False
    method, quiet = Connected(points, recipe.seed, columns=columns), Unreported(progress)
    sample = method.sample(quiet).points
    largest_heap = max(np.unique(column, return_counts=True)[1].max() for column in sample.T)
    if len(sample) < _FEWEST_ROWS or largest_heap > _HEAP * len(sample):
        return False
    k = method.tree(quiet).count_groups()
    if k == 1 or k > (recipe.k or recipe.k_max) or recipe.k not in (None, k):
        return False
    in_table_order = method.sample(quiet).order.restore_columns(sample)
    groups = method.fit(k, quiet).labeller.assign(in_table_order, quiet).labels
    if np.bincount(groups).max() > _LUMP * len(groups):
        return False
    if _are_alike(groups, quick_fit(sample, k, recipe.seed, progress=quiet).labels):
        return False

    seed, distance = recipe.seed, recipe.distance
    adapted = distance == "adapted"
    round_k = recipe.k or suggest_k(points, recipe.k_max, seed, quiet, adapted=adapted).k
    fit = refit(KMeans, distance, sample, round_k, seed, quiet).fit
    round_labels, graph = fit.assignment.labels, method.graph(quiet)
    cut_links = [
        graph.weight_between(each, each.max() + 1).sum() for each in (groups, round_labels)
    ]
    return bool(
        cut_links[0] < _CLEANER * cut_links[1]
        and not _are_alike(groups, round_labels)
        and _share_badly_cut(sample, graph, round_labels) >= _BADLY_CUT
    )


def _share_badly_cut(points: Floats, graph: NeighbourGraph, labels: Ints) -> float:
    """Return the share of the rows whose cluster has a border nearly as dense as its middle."""
    k, halves = int(labels.max()) + 1, 2 * labels
    for cluster, center in enumerate(cluster_centers(points, labels)):
        offsets = points[labels == cluster] - center
        longest_axis = np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
        halves[labels == cluster] += offsets @ longest_axis > 0
    middles = graph.weight_between(halves, 2 * k)[::2, 1::2].diagonal()
    borders = graph.weight_between(labels, k).max(axis=1)
    return float(np.mean((borders > _DENSE_BORDER * middles)[labels]))


def _are_alike(one: Ints, other: Ints) -> bool:
    counts = cross_table(one, int(one.max()) + 1, other, int(other.max()) + 1)
    sizes = counts, counts.sum(axis=0), counts.sum(axis=1)
    together = (np.square(each / len(one)).sum() for each in sizes)
    return bool(adjusted_rand(*together) >= _ALIKE)
