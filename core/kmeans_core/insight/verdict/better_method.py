"""Notices when another distance or method would find clearly better separated groups.

Each is tried on a sample, with NumPy alone, so that an ordinary table never loads scikit-learn.
"""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.methods.kmeans.learned_distance import learn
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.spectral.fit import embedded_clusters
from kmeans_core.numerics.covariance import covariance, decorrelating_matrix
from kmeans_core.numerics.distances import cluster_centers, distinct_rows
from kmeans_core.numerics.neighbours import crossing_share, nearest_neighbours
from kmeans_core.numerics.smoothing import smoothed
from kmeans_core.numerics.valleys import VALLEY, has_valleys

SAMPLE = 1_000
_FEWEST_ROWS, _MOST_COLUMNS, _MOST_K = 60, 20, 10
_OTHER_KS = (5, 4, 3, 2)
_LEAST_SHARE = 0.04  # of the rows: in each group found, and among those that change group
_MOST_DOUBT = 0.02  # the chance that a row belongs to another group
_POOR_DOUBT = 0.06  # from here on, another number of clusters is worth a notice too
_MOST_CROSSING = 0.003  # the share of neighbours that the groups part
_CLEARLY = 2  # times better

_TILTED = "The groups look long and tilted, and round clusters cut across them."
_REMEDIES = {
    "decorrelated": ("distance", _TILTED, "Decorrelate"),
    "learned": ("distance", _TILTED, "Learn the distance"),
    "mixture": (
        "method",
        "The groups differ in shape or spread, and round clusters misplace their borders.",
        "Use a mixture",
    ),
    "spectral": (
        "method",
        "The groups look curved, and round clusters cut across them.",
        "Use spectral clustering",
    ),
}


@one_blas_thread()
def suggest_remedy(
    points: Floats, labels: Ints, seed: int, progress: Progress = SILENT
) -> Notice | None:
    """`labels` are those of plain k-means. The fix also sets the k that it was tried with."""
    rows = sample_rows(len(points), SAMPLE, seed)
    sample, own_k = points[rows], int(labels.max()) + 1
    if not 1 < points.shape[1] <= _MOST_COLUMNS or len(distinct_rows(sample)) < _FEWEST_ROWS:
        return None
    kept, smooth = smoothed(sample, seed, progress)
    trial = _Trial(sample[kept], smooth, _without_holes(labels[rows[kept]]), seed, progress)
    if not (found := trial.remedy(own_k)):
        return None
    remedy, k = found
    setting, problem, label = _REMEDIES[remedy]
    text = f"{problem} Another setting finds {k} well separated groups."
    return Notice("remedy", text, (Fix(label, "recipe", {setting: remedy, "k": k}),))


@dataclass(frozen=True, eq=False)
class _Trial:
    """Methods run on `sample`, as the fix would, and are judged on `smooth`, where steps vanish."""

    sample: Floats
    smooth: Floats
    labels: Ints
    seed: int
    progress: Progress

    def remedy(self, own_k: int) -> tuple[str, int] | None:
        """Its name, and its number of clusters."""
        white = self.smooth @ decorrelating_matrix(self.smooth)
        now = _doubt(white, self.labels) if self.labels.any() else 1.0
        own = [own_k] if 1 < own_k <= _MOST_K else []
        ks = list(dict.fromkeys([*own, *_OTHER_KS]))
        if now > _MOST_DOUBT / 2 and (k := self._curves(ks, white)):
            return "spectral", k
        for k in ks if now > _POOR_DOUBT else own:
            if name := self._ellipses(k, white, now):
                # Round clusters often take two tilted groups for one.
                finer = self._ellipses(k + 1, white, 1.0)
                return (finer, k + 1) if finer else (name, k)
        return None

    def _ellipses(self, k: int, white: Floats, now: float) -> str | None:
        """The simplest remedy that does about as well as the best, and clearly better than now."""
        if len(white) < 10 * k * white.shape[1]:  # too few rows to trust each group's shape
            return None
        matrix, round_labels = decorrelating_matrix(self.sample), self._kmeans(self.sample, k)
        tried = {
            "decorrelated": self._kmeans(self.sample @ matrix, k),
            "learned": learn(self.sample, k, self.seed, matrix, 1, self.progress).labels,
            "mixture": self._reshaped(white, round_labels),
        }
        doubts = {name: _doubt(white, found) for name, found in tried.items()}
        before = min(_doubt(white, round_labels), now)
        enough = min(_MOST_DOUBT, before / _CLEARLY, 1.3 * min(doubts.values()) + 0.001)
        for name, found in tried.items():
            better = doubts[name] <= enough and self._is_news(found, round_labels, k)
            if better and _stand_apart(white, found):
                return name
        return None

    def _curves(self, ks: list[int], white: Floats) -> int | None:
        """The number of curved groups, if there are any."""
        neighbours = nearest_neighbours(self.smooth, self.progress)
        if self.labels.any() and crossing_share(neighbours, self.labels) <= _MOST_CROSSING:
            return None
        links = np.zeros((len(neighbours), len(neighbours)), np.float32)
        np.put_along_axis(links, neighbours, 1, axis=1)
        links += links.T
        scale = links.sum(axis=1) ** -0.5
        embedding = np.linalg.eigh(links * scale * scale[:, None])[1][:, ::-1].astype(float)
        for k in ks:
            found = embedded_clusters(embedding, k, self.seed, self.progress)
            crossing = crossing_share(neighbours, found)
            # Ellipses that fit the groups would mean that round clusters were merely joined up.
            if crossing > _MOST_CROSSING or _doubt(white, found) < 2 * _MOST_DOUBT:
                continue
            round_labels = self._kmeans(self.sample, k)
            # Rows along one line fall apart by chance, and there every cut is nearly free.
            dearer = crossing_share(neighbours, round_labels) > 2 * _MOST_CROSSING + 4 * crossing
            if dearer and self._is_news(found, round_labels, k):
                return k
        return None

    def _is_news(self, found: Ints, round_labels: Ints, k: int) -> bool:
        """Whether these are `k` sizeable groups that k-means does not find."""
        counts = np.bincount(found * k + round_labels, minlength=k * k).reshape(k, k)
        moved = len(found) - min(counts.max(axis=0).sum(), counts.max(axis=1).sum())
        if min(counts.sum(axis=1).min(), moved) < _LEAST_SHARE * len(found):
            return False
        return not any(_is_heap(self.sample[found == i], self.sample[found != i]) for i in range(k))

    def _kmeans(self, points: Floats, k: int) -> Ints:
        return quick_fit(points, k, self.seed, progress=self.progress).labels

    def _reshaped(self, white: Floats, labels: Ints) -> Ints:
        """Roughly what a mixture makes of these clusters."""
        for _ in range(20):
            before = labels
            labels = _without_holes(_gaussians(white, labels).assign(white, self.progress).labels)
            if np.array_equal(before, labels):
                break
        return labels


def _gaussians(white: Floats, labels: Ints) -> Mixture:
    sizes, axes = np.bincount(labels), np.eye(white.shape[1])
    shapes = [covariance(white[labels == i]) + axes / size / 10 for i, size in enumerate(sizes)]
    return Mixture(cluster_centers(white, labels), sizes / len(labels), axes, np.array(shapes))


def _doubt(white: Floats, labels: Ints) -> float:
    """The chance that a row belongs elsewhere, averaged over the clusters, taken as Gaussians."""
    labels = _without_holes(labels)
    found = _gaussians(white, labels).assign(white)
    assert found.probabilities is not None
    doubts = np.where(found.labels == labels, 1 - found.probabilities, found.probabilities)
    return float(np.mean(np.bincount(labels, doubts) / np.bincount(labels)))


def _stand_apart(white: Floats, labels: Ints) -> bool:
    """A Gaussian is sure of a long tail too, but no valley lies between a tail and its lump."""
    inside = white - cluster_centers(white, labels)[labels]
    points = white @ decorrelating_matrix(inside)
    return has_valleys(
        points, np.ones(len(points)), labels, cluster_centers(points, labels), VALLEY
    )


def _is_heap(members: Floats, others: Floats) -> bool:
    """Whether one value sets the members apart, as a 0 that stands for "none" or "unknown" does."""
    usual = np.quantile(members, 0.5, axis=0, method="lower")
    return bool((np.mean(members == usual, axis=0) - np.mean(others == usual, axis=0)).max() > 0.5)


def _without_holes(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
