"""What a short scikit-learn script finds, with the help that an analyst would give it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from kmeans_core.base.arrays import Floats, Ints, sample_rows

_SAMPLE = 5_000  # rows for the silhouette, and the most that Ward's quadratic memory is given


def helped(frame: pd.DataFrame) -> Floats:
    """Z-scores with ids dropped and gaps at the mean; indicators only if numbers are too few."""
    frame = frame.drop(columns=[name for name in frame if str(name).lower() == "id"])
    numbers = frame.select_dtypes("number")
    if numbers.shape[1] < 2:
        numbers = pd.get_dummies(frame).astype(float)
    numbers = numbers.loc[:, numbers.std() > 0]
    return ((numbers - numbers.mean()) / numbers.std(ddof=0)).fillna(0).to_numpy(float)


def _best_silhouette(points: Floats, clusterings: list[Ints]) -> Ints:
    from sklearn.metrics import pairwise_distances, silhouette_score

    rows = sample_rows(len(points), _SAMPLE)
    apart = pairwise_distances(points[rows])

    def silhouette(labels: Ints) -> float:
        if not 1 < len(set(labels[rows])) < len(rows):
            return -1.0
        return silhouette_score(apart, labels[rows], metric="precomputed")

    return max(clusterings, key=silhouette)


def kmeans_by_silhouette(points: Floats, k_max: int) -> Ints:
    from sklearn.cluster import KMeans

    fits = (KMeans(k, n_init=10, random_state=0) for k in range(2, k_max + 1))
    return _best_silhouette(points, [fit.fit_predict(points) for fit in fits])


def ward_by_silhouette(points: Floats, k_max: int) -> Ints:
    """Rows beyond the sample join the cluster of their nearest row in it."""
    from scipy.cluster.hierarchy import fcluster, ward
    from sklearn.metrics import pairwise_distances_argmin

    sample = points[sample_rows(len(points), _SAMPLE)]
    tree, nearest = ward(sample), pairwise_distances_argmin(points, sample)
    cuts = [fcluster(tree, k, "maxclust")[nearest] for k in range(2, k_max + 1)]
    return _best_silhouette(points, cuts)


def mixture_by_bic(points: Floats, k_max: int) -> Ints:
    """The best of scikit-learn's four kinds of covariance, at each k from 1."""
    from sklearn.mixture import GaussianMixture

    sample = points[sample_rows(len(points), _SAMPLE)]
    fits = [
        GaussianMixture(k, covariance_type=kind, reg_covar=1e-4, random_state=0).fit(sample)
        for k in range(1, k_max + 1)
        for kind in ("spherical", "diag", "tied", "full")
    ]
    return fits[int(np.argmin([fit.bic(sample) for fit in fits]))].predict(points)


PEERS: dict[str, Callable[[Floats, int], Ints]] = {
    "K-means, silhouette": kmeans_by_silhouette,
    "Ward, silhouette": ward_by_silhouette,
    "Mixture, BIC": mixture_by_bic,
}
