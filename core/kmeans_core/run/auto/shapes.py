"""Tells whether round clusters plainly cut through groups of another shape."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress, Unreported
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.connected.graph import NeighbourGraph
from kmeans_core.methods.connected.method import Connected
from kmeans_core.methods.fitting import refit
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.kmeans_method import KMeans
from kmeans_core.methods.trials.choose_k import suggest_k
from kmeans_core.numerics.contingency import adjusted_rand, cross_table
from kmeans_core.numerics.distances import cluster_centers
from kmeans_core.prepare.preparation import Preparation
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.recipe.recipe import Recipe

CONNECTED_REASON = "Round clusters would cut through dense regions, so these follow the gaps."

# The constants below were tuned on the tuning set of tests/benchmarks/held_out, and on the FCPS and
# SIPU sets.
# The most connected groups that Auto accepts. More are usually round, and those that touch would be
# missed.
_MOST_GROUPS = 10
_ALIKE = 0.9  # the adjusted Rand index from which two clusterings count as the same
# A border is dense if it cuts this share of the links that a cut through a cluster's middle would.
_DENSE_BORDER = 0.5
# Round clusters are badly cut if this share of the rows is in clusters with a dense border.
_BADLY_CUT = 0.25
# Connected groups may cut at most this share of the links that the round clusters cut.
_CLEANER = 0.5


def needs_connected_groups(
    preparation: Preparation, points: Floats, columns: Columns, recipe: Recipe, progress: Progress
) -> bool:
    """Return whether graph-based clustering suits the points clearly better than k-means.

    Empty space must separate the rows in a way that k-means cannot draw, and k-means must run its
    borders through dense regions.
    """
    # Avoid connected groups after a signed log or root, which opens a false gap between small
    # losses and small gains.
    if any(isinstance(s, NumberStep) and s.form.startswith("signed") for s in preparation.steps):
        return False
    method, quiet = Connected(points, recipe.seed, columns=columns), Unreported(progress)
    if not method.proves_groups(quiet):
        return False
    sample, k = method.sample(quiet).points, method.tree(quiet).count_groups()
    if k != recipe.k and (recipe.k or k > min(recipe.k_max, _MOST_GROUPS)):
        return False
    in_table_order = method.sample(quiet).order.restore_columns(sample)
    groups = method.fit(k, quiet).labeller.assign(in_table_order, quiet).labels
    # If nearest centres give the same groups, they are round clusters, or touching ones joined, and
    # k-means suffices.
    if _are_alike(groups, NearestCenter(cluster_centers(sample, groups)).labels(sample, quiet)):
        return False

    seed, distance = recipe.seed, recipe.distance
    adapted = distance == "adapted"
    round_k = recipe.k or suggest_k(points, recipe.k_max, seed, quiet, adapted=adapted).k
    fit = refit(KMeans, distance, sample, round_k, seed, quiet).fit
    round_labels, graph = fit.assignment.labels, method.tree(quiet).graph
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
