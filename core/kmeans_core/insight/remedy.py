"""Notices when another distance or method would find better separated groups."""

from kmeans_core.arrays import Floats, Ints, sample_rows
from kmeans_core.insight.silhouette import silhouette
from kmeans_core.methods.kmeans import quick_fit
from kmeans_core.notices import Fix, Notice
from kmeans_core.prepare.decorrelate import decorrelating_matrix
from kmeans_core.progress import SILENT, Progress


def suggest_remedy(
    points: Floats, labels: Ints, seed: int, progress: Progress = SILENT
) -> Notice | None:
    rows = sample_rows(len(points), 1_000, seed)
    white = points[rows] @ decorrelating_matrix(points[rows])
    other = quick_fit(white, len(set(labels[rows])), seed, progress=progress).labels
    if silhouette(white, other, seed).overall < silhouette(white, labels[rows], seed).overall + 0.1:
        return None
    fix = Fix("Decorrelate", "recipe", {"distance": "decorrelated"})
    return Notice("remedy", "The groups look tilted, and round clusters cut across them.", (fix,))
