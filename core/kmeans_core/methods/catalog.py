"""The list of methods, in the order in which they are offered."""

from kmeans_core.methods.connected.method import Connected
from kmeans_core.methods.density.method import Density
from kmeans_core.methods.kmeans_method import KMeans
from kmeans_core.methods.method import Method
from kmeans_core.methods.mixture.bayesian import BayesianMixture
from kmeans_core.methods.mixture.method import GaussianMixture, LatentClasses
from kmeans_core.methods.spectral.method import Spectral
from kmeans_core.methods.ward.method import Ward

_LISTED: list[type[Method]] = [
    KMeans,
    LatentClasses,
    GaussianMixture,
    BayesianMixture,
    Connected,
    Density,
    Spectral,
    Ward,
]

METHODS = {method.key: method for method in _LISTED}


def criterion_of_k_from(method: type[Method], distance: str) -> type[Method]:
    """Return the method whose rule chooses the number of clusters under these settings.

    With a distance adapted to the clusters, methods that seek round clusters take k-means' choice.
    """
    return KMeans if distance == "adapted" and method.lowers_cost else method
