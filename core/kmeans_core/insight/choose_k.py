"""Suggests a number of clusters."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.arrays import Floats, sample_rows
from kmeans_core.insight.silhouette import row_silhouettes
from kmeans_core.methods.kmeans import quick_fit
from kmeans_core.methods.mixture import bic_by_k
from kmeans_core.methods.spread import distinct_rows
from kmeans_core.progress import SILENT, Progress


@dataclass(frozen=True)
class Suggestion:
    k: int
    reason: str
    silhouettes: dict[int, float]
    sample_size: int


def suggest_k(points: Floats, k_max: int, seed: int, progress: Progress = SILENT) -> Suggestion:
    sample = points[sample_rows(len(points), 2_000, seed)]
    ks = range(2, min(k_max, len(distinct_rows(sample))) + 1)
    if not ks:
        return Suggestion(1, "All rows are the same.", {}, len(sample))
    clusterings = [quick_fit(sample, k, seed, progress=progress).labels for k in ks]
    widths = row_silhouettes(sample, clusterings, np.ones(len(sample)), progress)
    scores = {k: float(width.mean()) for k, width in zip(ks, widths, strict=True)}
    k = max(scores, key=scores.__getitem__)
    return Suggestion(k, f"{k} clusters are the best separated.", scores, len(sample))


def suggest_mixture_k(
    points: Floats, k_max: int, seed: int, progress: Progress = SILENT
) -> Suggestion:
    k, _ = min(bic_by_k(points, k_max, seed, progress), key=lambda pair: pair[1])
    return Suggestion(k, f"{k} clusters have the lowest BIC.", {}, min(len(points), 5_000))


def suggest_spectral_k(
    points: Floats, k_max: int, seed: int, progress: Progress = SILENT
) -> Suggestion:
    return suggest_k(points, k_max, seed, progress)


def suggest_learned_k(
    points: Floats, k_max: int, seed: int, start_matrix: Floats, progress: Progress = SILENT
) -> Suggestion:
    return suggest_k(points @ start_matrix, k_max, seed, progress)


def outcome_by_k(
    points: Floats,
    outcome: np.ndarray,
    categorical: bool,
    k_max: int,
    seed: int,
    progress: Progress = SILENT,
) -> dict[int, float]:
    known = np.flatnonzero(outcome >= 0 if categorical else ~np.isnan(outcome))
    rows = known[sample_rows(len(known), 4_000, seed)]
    values = outcome[rows, None]
    values = values == np.unique(values) if categorical else values
    values = values - values.mean(axis=0)
    shares = {}
    for k in range(2, min(k_max, len(rows)) + 1):
        labels = quick_fit(points[rows], k, seed, progress=progress).labels
        sums = np.eye(k)[labels].T @ values
        between = (sums**2).sum(axis=1) / np.maximum(np.bincount(labels, minlength=k), 1)
        shares[k] = float(between.sum() / ((values**2).sum() or 1))
    return shares
