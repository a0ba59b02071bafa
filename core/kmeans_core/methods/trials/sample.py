"""A sample of the prepared points, on which trial clusterings are fitted and kept."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import kept
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.coreset import coreset
from kmeans_core.methods.trials.settle import between, settled
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.methods.trials.views import views_of
from kmeans_core.methods.trials.ward_starts import WardTree, nearest_center, ward_tree
from kmeans_core.numerics.neighbours import NEIGHBOURS, modularity, nearest_neighbours


@dataclass(frozen=True)
class Tier:
    """The effort for a range of k. It is fixed, so that trying more clusters changes no trial."""

    ks: range
    rows: int
    leaves: int  # of Ward's tree
    random_starts: int  # beside Ward's; with many clusters they never win


FEW = Tier(range(2, 11), 1_200, 60, 2)
MANY = Tier(range(11, 31), 2_000, 150, 0), Tier(range(31, 101), 4_000, 400, 0)

_ROWS_A_LINK = 20  # each row is linked to the nearest twentieth of the sample


class Sample:
    def __init__(
        self, rows: Floats, weights: Floats, tier: Tier, seed: int, progress: Progress
    ) -> None:
        self.rows, self.weights, self.tier, self.seed = rows, weights, tier, seed
        # In an order of their own, so that sorting the table changes no random start.
        order = np.argsort(((rows - np.median(rows, axis=0)) ** 2).sum(axis=1), kind="stable")
        self.views = views_of(rows[order], weights[order], progress)

    def __len__(self) -> int:
        return len(self.rows)

    @kept
    def tree(self, view: str, progress: Progress) -> WardTree:
        points = getattr(self.views, view)
        return ward_tree(points, self.views.weights, self.tier.leaves, self.seed, progress)

    def trials(self, k: int, adapted: bool, progress: Progress) -> list[Trial]:
        """One plain trial, or adapted ones from two starts. None where the rows do not allow k."""
        most = min(self.tree("plain", progress).most_k, max(2, len(self) // 2))
        if k > most:
            return []
        # A k is always fitted in the same company, or rounding could settle a tie differently.
        ks = FEW.ks[: most - 1] if self.tier == FEW else range(k, k + 1)
        return self._batch(ks, adapted, progress)[k]

    @kept
    def _batch(self, ks: range, adapted: bool, progress: Progress) -> dict[int, list[Trial]]:
        runs = self._adapted(ks, progress) if adapted else self._plain(ks, progress)
        return {
            k: [
                self._judged(labels, adapted, progress)
                for labels in ends
                if np.count_nonzero(np.bincount(labels)) == k
            ]
            for k, ends in zip(ks, runs, strict=True)
        }

    def _plain(self, ks: range, progress: Progress) -> Ints:
        return self._fitted("plain", ks, progress)[:, None]

    def _adapted(self, ks: range, progress: Progress) -> Ints:
        """The halfway start is steadier. Only the white one finds groups across a strong factor."""
        starts = np.vstack([self._fitted(view, ks, progress) for view in ("halfway", "white")])
        ends = settled(self.views.white, self.views.weights, starts, progress, adapt=True)
        return ends.reshape(2, len(ks), -1).transpose(1, 0, 2)

    def _fitted(self, view: str, ks: range, progress: Progress) -> Ints:
        """Shape (len(ks), rows): k-means in that view, the best of some starts."""
        points, weights = getattr(self.views, view), self.views.weights
        starts = [self.tree(view, progress).labels(k) for k in ks]
        for turn in range(self.tier.random_starts):
            drawn = np.random.default_rng([self.seed, turn]).permutation(len(points))
            starts += [nearest_center(points, points[drawn[:k]]) for k in ks]
        ends = settled(points, weights, np.array(starts), progress)
        best = between(points, weights, ends).reshape(-1, len(ks)).argmax(axis=0)
        return ends.reshape(-1, len(ks), len(points))[best, np.arange(len(ks))]

    def _judged(self, labels: Ints, adapted: bool, progress: Progress) -> Trial:
        if self.tier != FEW:  # its clusters may be smaller than a row's neighbourhood
            return Trial(self.views, labels, adapted)
        links = modularity(self._neighbours(progress), labels, self.views.weights)
        return Trial(self.views, labels, adapted, links)

    @kept
    def _neighbours(self, progress: Progress) -> Ints:
        most = max(NEIGHBOURS, len(self) // _ROWS_A_LINK)
        return nearest_neighbours(self.views.halfway, progress, most)


# Choosing the preparation, then k, then the distance all ask about the same points in turn.
_recent: deque[Sample] = deque(maxlen=4)


def tier_for(k: int) -> Tier:
    return next((tier for tier in (FEW, *MANY) if k < tier.ks.stop), MANY[-1])


def sample_of(points: Floats, tier: Tier, seed: int, progress: Progress) -> Sample:
    # A coreset keeps the far rows, so it shows at which k they would take a cluster.
    places, weights = coreset(points, tier.rows, seed)
    rows = points[places]
    for known in _recent.copy():
        same = np.array_equal(known.rows, rows) and np.array_equal(known.weights, weights)
        if same and (known.tier, known.seed) == (tier, seed):
            return known
    sample = Sample(rows, weights, tier, seed, progress)
    _recent.append(sample)
    return sample
