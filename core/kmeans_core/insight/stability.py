"""Whether the same clusters come back when the rows are drawn again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kmeans_core.arrays import Floats, Ints, sample_rows
from kmeans_core.insight.sampling import sample_by_cluster
from kmeans_core.methods.kmeans import NearestCenter, quick_fit
from kmeans_core.methods.labeller import Labeller
from kmeans_core.progress import SILENT, Progress

Refit = Callable[[Floats, int, int], Labeller]


@dataclass(frozen=True)
class Stability:
    overall: float
    per_cluster: tuple[float, ...]


def stability(
    points: Floats, labels: Ints, seed: int, progress: Progress = SILENT, refit: Refit | None = None
) -> Stability:
    rows, _ = sample_by_cluster(labels, 2_000, seed)
    sample, own, k = points[rows], labels[rows], int(labels.max()) + 1
    rng, scores = np.random.default_rng(seed), []
    for turn in range(8):
        drawn = sample[rng.integers(len(sample), size=len(sample))]
        if refit:
            labeller = refit(drawn, k, turn)
        else:
            labeller = NearestCenter(quick_fit(drawn, k, turn, progress=progress).centers)
        again = labeller.assign(sample).labels
        both = np.bincount(own * k + again, minlength=k * k).reshape(k, k)
        scores.append((both / (both.sum(0) + both.sum(1)[:, None] - both)).max(axis=1))
    means = np.mean(scores, axis=0)
    return Stability(float(means[own].mean()), tuple(means.tolist()))


def stability_by_k(
    points: Floats, k_max: int, seed: int, progress: Progress = SILENT
) -> dict[int, float]:
    sample = points[sample_rows(len(points), 2_000, seed)]
    return {
        k: stability(sample, quick_fit(sample, k, seed).labels, seed, progress).overall
        for k in range(2, min(k_max, len(sample) // 2) + 1)
    }
