"""Spectral clustering as one of the methods."""

import numpy as np

from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.k_scores import Suggestion, count_groups
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.landmarks import NearestLandmark
from kmeans_core.methods.method import Method
from kmeans_core.methods.spectral.fit import (
    choose_landmarks,
    embed,
    embedded_clusters,
    fit_spectral,
)
from kmeans_core.methods.trials.choose_k import suggest_k


class Spectral(Method):
    key = "spectral"
    title = "Spectral"
    when_to_use = "For curved or nested groups, such as rings."
    description = "spectral clustering on a nearest-neighbour graph"
    k_criterion, k_papers = "the largest eigengap (von Luxburg 2007)", ("von Luxburg",)
    labeller = NearestLandmark
    stores_rows = follows_curves = True

    def fit(self, k: int, progress: Progress) -> Fit:
        return fit_spectral(self.points, k, self.seed, progress)

    @one_blas_thread()
    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        """Choose the k after which the log of the eigenvalues jumps most (von Luxburg 2007)."""
        progress.report("Choosing the number of clusters")
        landmarks = choose_landmarks(self.points, self.seed)
        most = min(k_max, len(landmarks) // 4)
        if most < 2:
            return suggest_k(self.points, k_max, self.seed, progress, columns=self.columns)
        embedding, eigenvalues = embed(landmarks, most + 1, self.seed, progress)
        # Add about the eigenvalue that a single link gives, so that jumps between eigenvalues that
        # are all practically zero do not count.
        jumps = np.diff(np.log(eigenvalues + 0.2 / len(landmarks)))

        def merit(k: int) -> tuple[bool, float]:
            sizes = np.bincount(embedded_clusters(embedding, k, self.seed, progress))
            return count_groups(sizes) == k, jumps[k - 1]

        k = max(range(2, most + 1), key=merit)
        reason = f"The rows fall most easily into {k} connected groups."
        return Suggestion(k, reason, {}, len(landmarks))
