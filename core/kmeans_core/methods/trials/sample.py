"""Draws a sample of the prepared points, and clusters it on trial for any k and distance."""

import weakref
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns, array_names, category_spans
from kmeans_core.methods.kmeans.coreset import coreset
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.methods.kmeans.search.genetic import Effort, search
from kmeans_core.methods.kmeans.search.sample import SearchSample
from kmeans_core.methods.trials.lloyd import iterate_lloyd
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.methods.trials.views import Views, views_of
from kmeans_core.methods.trials.ward_starts import (
    WardTree,
    nearest_center,
    ward_tree,
    without_empty_clusters,
)
from kmeans_core.numerics.content_order import content_order

USUAL_K_MAX, HIGHEST_K = 10, 100

# Limits on the sample on which Auto tries clusterings, set to take a few tenths of a second. With
# 1,200 rows and three starts, two seeds gave another k on one real table in five.
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 4_000, 1_200, 250_000
# The work allowed for one generation of the search, and its fewest and most starts.
_SEARCH_BUDGET, _STARTS = 1_000_000, (8, 24)
_MOST_ROWS_FOR_HARTIGAN = 1_000
_AXES_TRIED = 10
# Extra starts are tried up to this many columns. In more, they made seeds agree less on the tuning
# tables.
_FEW_COLUMNS = 4
# The likelihood that another start must gain over the plain one, and how much more if its clusters
# overlap fully. Both were fitted on the tuning tables, for accuracy and for agreement of seeds.
_SEARCH_PENALTY, _PENALTY_FOR_OVERLAP = 0.1, 0.4


class Sample:
    """Holds a weighted sample of a table, and makes repeatable trial clusterings of it."""

    def __init__(self, views: Views, column_places: Ints, seed: int, progress: Progress) -> None:
        """Set up the sample. `column_places` maps the table's columns to the sample's."""
        self.views, self.column_places, self._seed = views, column_places, seed
        self._plain = SearchSample.whole(
            LiftedPoints(views.plain, progress), views.weights, progress
        )
        distinct = len(LiftedPoints(views.rows, progress).distinct(HIGHEST_K, progress))
        self.most_k = min(distinct, max(2, len(self) // 2), HIGHEST_K)

    def __len__(self) -> int:
        return len(self.views.rows)

    def holds(self, rows: Floats, weights: Floats, column_places: Ints) -> bool:
        own = self.views.rows, self.views.weights, self.column_places
        return all(map(np.array_equal, own, (rows, weights, column_places)))

    def trial(self, k: int, adapted: bool, progress: Progress) -> Trial | None:
        """Return the best clustering that was found, or None if none has k clusters."""
        if not 2 <= k <= self.most_k:
            return None
        trial = self._adapted_trial(k, progress) if adapted else self._plain_trial(k, progress)
        return trial if trial.k == k else None

    @memoize
    def tree(self, adapted: bool, leaves: int, progress: Progress) -> WardTree:
        """Return Ward's tree of the rows, in Euclidean distance or one adapted to 10 clusters."""
        trial = self.trial(USUAL_K_MAX, True, progress) if adapted else None
        points = trial.points if trial else self.views.plain
        return ward_tree(points, self.views.weights, leaves, self._seed, progress)

    @memoize
    def _plain_trial(self, k: int, progress: Progress) -> Trial:
        """Return a k-means clustering. Above 10 clusters it does better to start from Ward's."""
        plain, weights = self.views.plain, self.views.weights
        if k <= USUAL_K_MAX:
            start = nearest_center(plain, self._search(k, progress))
        else:
            start = self.tree(False, leaves_for(k), progress).labels(k)
        (labels,) = iterate_lloyd(plain, weights, start[None], progress)
        return Trial(self.views, without_empty_clusters(labels), False)

    def _search(self, k: int, progress: Progress) -> Floats:
        """Return the centres of lowest cost after two generations of the engine's search."""
        rows, width = self.views.plain.shape
        starts = int(np.clip(_SEARCH_BUDGET // (rows * k * (width + 16)), *_STARTS))
        effort = Effort(starts, starts, 2 * starts, exact=rows <= _MOST_ROWS_FOR_HARTIGAN)
        rng = np.random.default_rng([self._seed, k])
        *_, (best_first, _) = search(self._plain, k, effort, rng, progress)
        centers: Floats = best_first[0]
        return centers

    @memoize
    def _adapted_trial(self, k: int, progress: Progress) -> Trial:
        """Return a clustering whose Mahalanobis distance is adapted to its own clusters.

        It starts from k-means, which is steadiest but misses groups that lie across a strong
        factor. Other starts must do far better to win, since they also find chance cuts that vary
        by seed.
        """
        starts = [self._plain_trial(k, progress).labels, *self._other_starts(k, progress)]
        views = self.views
        ends = iterate_lloyd(views.white, views.weights, np.array(starts), progress, adapt=True)
        first, *others = (Trial(views, without_empty_clusters(labels), True) for labels in ends)

        def merit(trial: Trial) -> tuple[bool, float]:
            return trial.k == k, trial.likelihood

        other = max(others, key=merit)
        # If a restart beats the first fit, penalise it, since the best of many tries may win by
        # luck. Waive that where a separate test has shown the data to hold thin parallel groups.
        if merit(other) > merit(first) and not views.stripes.any():
            penalty = _SEARCH_PENALTY + _PENALTY_FOR_OVERLAP * float(other.overlaps.mean())
            other = replace(other, search_penalty=penalty)
        return max(first, other, key=merit)

    def _other_starts(self, k: int, progress: Progress) -> list[Ints]:
        if k > USUAL_K_MAX:
            return [self.tree(True, leaves_for(k), progress).labels(k)]
        points, tree = self._whitened(progress)
        starts = [*iterate_lloyd(points, self.views.weights, tree.labels(k)[None], progress)]
        # In few columns, ten clusters are small enough to lie inside thin groups, so the distance
        # that is adapted to them shows those groups.
        if k < USUAL_K_MAX and self.views.white.shape[1] <= _FEW_COLUMNS:
            starts.append(self.tree(True, leaves_for(k), progress).labels(k))
        # For two clusters, also split along each main axis, since k-means prefers no direction in
        # whitened rows.
        if k == 2:
            starts += [*(self.views.white[:, -_AXES_TRIED:].T > 0).astype(np.intp)]
        return starts

    @memoize
    def _whitened(self, progress: Progress) -> tuple[Floats, WardTree]:
        """Return whitened rows and their Ward tree, on just the axes across thin groups, if any."""
        white, stripes = self.views.white, self.views.stripes
        points = white[:, stripes] if stripes.any() else white
        leaves = leaves_for(USUAL_K_MAX)
        return points, ward_tree(points, self.views.weights, leaves, self._seed, progress)


def leaves_for(k: int) -> int:
    """Return the size of the Ward tree that gives a start for k; near values of k share a tree."""
    return 60 if k <= USUAL_K_MAX else 150 if k <= 30 else 400


@dataclass(frozen=True, eq=False)
class _Drawn:
    points: weakref.ref[Floats]  # a weak reference, so that a large table can be freed
    settings: tuple[int, Columns]
    sample: Sample


# The latest samples are cached with their trials, since the choices of set-up, k and distance ask
# about the same points in turn.
_recent: deque[_Drawn] = deque(maxlen=4)


def sample_of(points: Floats, seed: int, progress: Progress, columns: Columns = ()) -> Sample:
    """Return a sample whose rows and columns are in content order.

    It is a coreset, which keeps the far rows, and so shows at which k they would take a cluster.
    """
    known = [drawn for drawn in _recent.copy() if drawn.settings == (seed, columns)]
    for drawn in known:
        if drawn.points() is points:
            return drawn.sample
    order = content_order(points, array_names(columns), progress)
    size = int(np.clip(_MOST_CELLS // points.shape[1], _FEWEST_ROWS, _MOST_ROWS))
    numbers, weights = coreset(points, size, seed, order.rows, progress)
    rows, places = order.take(points, numbers), np.argsort(order.columns)
    sample = next((d.sample for d in known if d.sample.holds(rows, weights, places)), None)
    if sample is None:
        categories = [places[span] for span in category_spans(columns)]
        sample = Sample(views_of(rows, weights, progress, categories), places, seed, progress)
    _recent.append(_Drawn(weakref.ref(points), (seed, columns), sample))
    return sample
