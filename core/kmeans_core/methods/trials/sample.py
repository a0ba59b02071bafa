"""A sample of the prepared points, on which trial clusterings are fitted and kept."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.kmeans.coreset import coreset
from kmeans_core.methods.trials.consensus import mean_agreement
from kmeans_core.methods.trials.settle import between, settled
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.methods.trials.views import views_of
from kmeans_core.methods.trials.ward_starts import (
    WardTree,
    nearest_center,
    ward_tree,
    without_empty_clusters,
)


@dataclass(frozen=True)
class Tier:
    """The effort for a range of k. It is fixed, so that trying more clusters changes no trial."""

    ks: range
    rows: int
    leaves: int  # of Ward's tree
    random_starts: int  # beside Ward's; with many clusters they never win


FEW = Tier(range(2, 11), 1_200, 60, 2)
MANY = Tier(range(11, 31), 2_000, 150, 0), Tier(range(31, 101), 4_000, 400, 0)

_AXES_TRIED = 10


class Sample:
    def __init__(
        self,
        rows: Floats,
        weights: Floats,
        tier: Tier,
        seed: int,
        progress: Progress,
        columns: Columns,
    ) -> None:
        self.columns = columns
        self.rows, self.weights, self.tier, self.seed = rows, weights, tier, seed
        # In an order of their own, so that sorting the table changes no random start.
        order = np.argsort(((rows - np.median(rows, axis=0)) ** 2).sum(axis=1), kind="stable")
        self.views = views_of(rows[order], weights[order], progress, columns)

    def __len__(self) -> int:
        return len(self.rows)

    def trials(self, k: int, adapted: bool, progress: Progress) -> list[Trial]:
        """One plain trial, or adapted ones from several starts; none if the rows do not allow k."""
        if not self.allows(k, progress):
            return []
        if self.tier == FEW:
            return [t for t in self._few(progress) if (t.k, t.adapted) == (k, adapted)]
        return [trial for trial in self._one_of_many(k, adapted, progress) if trial.k == k]

    def allows(self, k: int, progress: Progress) -> bool:
        return k in self._ks(progress)

    def tree(self, adapted: bool, progress: Progress) -> WardTree:
        return self._likeliest(progress)[1] if adapted else self._plain_tree(progress)

    def _ks(self, progress: Progress) -> range:
        most = min(self._plain_tree(progress).most_k, max(2, len(self) // 2))
        return range(self.tier.ks.start, min(self.tier.ks.stop, most + 1))

    @memoize
    def _few(self, progress: Progress) -> list[Trial]:
        """All are fitted together, since each is judged by its agreement with the others."""
        ks = self._ks(progress)
        plain, adapted = self._plain_runs(ks, progress), self._adapted_runs(ks, progress)
        runs = np.vstack([plain, adapted])
        agreements = mean_agreement(runs, self.views.weights).tolist()
        return [
            Trial(self.views, labels, place >= len(plain), agreements[place])
            for place, labels in enumerate(runs)
        ]

    @memoize
    def _one_of_many(self, k: int, adapted: bool, progress: Progress) -> list[Trial]:
        runs = (self._adapted_runs if adapted else self._plain_runs)(range(k, k + 1), progress)
        return [Trial(self.views, labels, adapted) for labels in runs]

    @memoize
    def _plain_runs(self, ks: range, progress: Progress) -> Ints:
        tree, turns = self._plain_tree(progress), self.tier.random_starts
        return self._kmeans(self.views.plain, tree, ks, turns, progress)

    def _adapted_runs(self, ks: range, progress: Progress) -> Ints:
        """A distance adapted to one k is nearly right for others, so it makes a better start."""
        first = self._first_adapted(progress)
        again = self._adapt(self._kmeans(*self._likeliest(progress), ks, 0, progress), progress)
        wanted = [labels for labels in first if labels.max() + 1 in ks]
        return np.vstack([*wanted, again])

    @memoize
    def _first_adapted(self, progress: Progress) -> Ints:
        """The plain start is steadier. Only the white one finds groups across a strong factor."""
        ks, white = self._ks(progress), self.views.white
        ks = ks if self.tier == FEW else ks[len(ks) // 2 :][:1]
        if self.views.stripes.any():  # in all columns, k-means would as soon cut along the stripes
            white = white[:, self.views.stripes]
        across = self._kmeans(white, self._tree(white, progress), ks, 0, progress)
        if ks[0] == 2:
            across[0] = self._best_halves(across[0], progress)
        return self._adapt(np.vstack([self._plain_runs(ks, progress), across]), progress)

    def _best_halves(self, rival: Ints, progress: Progress) -> Ints:
        """All directions look alike to k-means in white rows, so each main axis gets a start."""
        starts = np.vstack([rival, self.views.white[:, -_AXES_TRIED:].T > 0])
        ends = self._adapt(starts, progress)
        best: Ints = max(ends, key=lambda labels: Trial(self.views, labels, True).evidence)
        return best if best.max() else rival

    @memoize
    def _likeliest(self, progress: Progress) -> tuple[Floats, WardTree]:
        """The rows in the distance of the likeliest of the first adapted runs, and their tree."""
        trials = (Trial(self.views, labels, True) for labels in self._first_adapted(progress))
        points = max(trials, key=lambda trial: trial.likelihood).points
        return points, self._tree(points, progress)

    @memoize
    def _plain_tree(self, progress: Progress) -> WardTree:
        return self._tree(self.views.plain, progress)

    def _tree(self, points: Floats, progress: Progress) -> WardTree:
        return ward_tree(points, self.views.weights, self.tier.leaves, self.seed, progress)

    def _kmeans(
        self, points: Floats, tree: WardTree, ks: range, random_starts: int, progress: Progress
    ) -> Ints:
        """Shape (len(ks), rows): for each k, the best from Ward's start and some random ones."""
        starts = [tree.labels(k) for k in ks]
        for turn in range(random_starts):
            drawn = np.random.default_rng([self.seed, turn]).permutation(len(points))
            starts += [nearest_center(points, points[drawn[:k]]) for k in ks]
        ends = settled(points, self.views.weights, np.array(starts), progress)
        best = between(points, self.views.weights, ends).reshape(-1, len(ks)).argmax(axis=0)
        chosen = ends.reshape(-1, len(ks), len(points))[best, np.arange(len(ks))]
        return np.array([*map(without_empty_clusters, chosen)])

    def _adapt(self, starts: Ints, progress: Progress) -> Ints:
        ends = settled(self.views.white, self.views.weights, starts, progress, adapt=True)
        return np.array([*map(without_empty_clusters, ends)])


# Choosing the preparation, then k, then the distance all ask about the same points in turn.
_recent: deque[Sample] = deque(maxlen=4)


def tier_for(k: int) -> Tier:
    return next((tier for tier in (FEW, *MANY) if k < tier.ks.stop), MANY[-1])


def sample_of(
    points: Floats, tier: Tier, seed: int, progress: Progress, columns: Columns = ()
) -> Sample:
    # A coreset keeps the far rows, so it shows at which k they would take a cluster.
    places, weights = coreset(points, tier.rows, seed)
    rows = points[places]
    for known in _recent.copy():
        same = np.array_equal(known.rows, rows) and np.array_equal(known.weights, weights)
        if same and (known.tier, known.seed, known.columns) == (tier, seed, columns):
            return known
    sample = Sample(rows, weights, tier, seed, progress, columns)
    _recent.append(sample)
    return sample
