"""Computes how the clusters divide as their number grows, for the Flow and Tree views."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.methods.dendrogram import Dendrogram
from kmeans_core.methods.size_limits.limit import SizeLimit, most_clusters
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.result import Result

_ROWS = 50_000  # the rows sampled, enough to draw each share right to about a pixel
_MOST_STAGES, _LEAVES = 15, 40  # the most levels and tree leaves that fit in the view


@dataclass(frozen=True, eq=False)
class HierarchyLevel:
    """Holds the clusters for one k, ordered so that few rows cross from the k before."""

    k: int
    # Shares of the rows by their cluster at the previous k, at this k, and on screen. The last
    # index on screen is for rows without a cluster.
    shares: Floats


@dataclass(frozen=True, eq=False)
class Branches:
    dendrogram: Dendrogram
    # The share of the rows in each leaf and each cluster on screen; shape (leaves, k + 1).
    shares: Floats
    names: Sequence[str] = ()  # the names of each leaf's rows, if the tree goes down to single rows
    # The heights of all joins, rising, if the tree lacks some. A cut lies between two of these.
    all_heights: Floats | None = None


class Hierarchy:
    """Fits each k on the prepared rows and caches the labels, so redrawing is quick."""

    def __init__(self, clusterer: Clusterer) -> None:
        self.clusterer, prepared = clusterer, clusterer.prepared
        self._rows = rows = sample_rows(len(prepared.rows), _ROWS, clusterer.recipe.seed)
        weights = np.ones(len(rows)) if prepared.weights is None else prepared.weights[rows]
        self._weights = weights / weights.sum()

    @staticmethod
    def ks_for(result: Result) -> range:
        recipe = result.recipe
        last = max(min(recipe.k_max, _MOST_STAGES), result.fitted_k)
        last = int(min(last, most_clusters(recipe.size_limit))) if recipe.size_limit else last
        return range(max(1, last + 1 - _MOST_STAGES), last + 1)

    def stages(self, result: Result, progress: Progress) -> Iterator[HierarchyLevel]:
        """Yield the fit of each k in turn, and stop at the first k that cannot be fitted."""
        ks, limit = self.ks_for(result), result.recipe.size_limit
        before: Ints = np.zeros(len(self._rows), np.intp)
        shown = self._shown(result)
        for k in ks:
            progress.check()
            try:
                labels = _order_by_barycentre(self._labels(k, limit, progress), before, shown)
            except UserError:
                return
            shape = int(before.max()) + 1, int(labels.max()) + 1, result.k + 1
            yield HierarchyLevel(k, self._tally((before, labels, shown), shape))
            before = labels

    def branches(
        self, result: Result, progress: Progress, names: Sequence[str] = (),
        may_show: Callable[[Ints], bool] | None = None,
    ) -> Branches | None:  # fmt: skip
        """Return the top of the method's dendrogram, or all of it if the rows have `names`.

        A group is not divided if `may_show` refuses the table rows of a half. Return None if that
        leaves no cut into the result's clusters, or if the method builds no tree.
        """
        method, k = self.clusterer.method_for(result.fitted_k, progress)[0], result.fitted_k
        whole = method.dendrogram(max(_LEAVES, k + 10, len(names)), progress)
        if whole is None:
            return None
        tree, rows = whole, self.clusterer.prepared.rows
        if may_show:
            tree = whole.pruned(lambda leaves: may_show(rows[np.isin(whole.leaf_of_point, leaves)]))
            kept, needed = (each.heights[::-1][: max(k - 1, 1)] for each in (tree, whole))
            if not np.array_equal(kept, needed):
                return None
        places = tree.leaf_of_point[self._rows], self._shown(result)
        of_leaves = (rows[tree.leaf_of_point == leaf] for leaf in range(tree.n_leaves))
        named = [", ".join(names[row] for row in own) for own in of_leaves] if names else ()
        shares = self._tally(places, (tree.n_leaves, result.k + 1))
        return Branches(tree, shares, named, whole.heights if may_show else None)

    @memoize
    def _labels(self, k: int, limit: SizeLimit | None, progress: Progress) -> Ints:
        if k == 1:
            return np.zeros(len(self._rows), np.intp)
        model, fit = self.clusterer.fit(k, progress)
        return self.clusterer.apply_size_limit(limit, model, fit, progress)[1].assignment.labels[
            self._rows
        ]

    def _shown(self, result: Result) -> Ints:
        return result.labels[self.clusterer.prepared.rows[self._rows]] % (result.k + 1)

    def _tally(self, places: tuple[Ints, ...], shape: tuple[int, ...]) -> Floats:
        cells = np.ravel_multi_index(places, shape)
        return np.bincount(cells, self._weights, int(np.prod(shape))).astype(float).reshape(shape)


def _order_by_barycentre(labels: Ints, before: Ints, shown: Ints) -> Ints:
    """Return the labels renumbered so that few bands cross in the picture.

    This is the barycentre method (Sugiyama, Tagawa and Toda 1981), which orders clusters by the
    mean position of their rows one level before. Pieces of one cluster go by the numbers on screen.
    """
    places = before + shown / (4 * shown.max() + 1)
    means = np.bincount(labels, places) / np.maximum(np.bincount(labels), 1)
    return np.argsort(np.argsort(means, kind="stable"))[labels]
