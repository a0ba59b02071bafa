"""The list of methods, in the order in which they are offered."""

from kmeans_core.methods.kmeans.method import KMeans
from kmeans_core.methods.method import Method
from kmeans_core.methods.mixture.method import BayesianMixture, GaussianMixture
from kmeans_core.methods.spectral.method import Spectral
from kmeans_core.methods.ward.method import Ward

_LISTED: list[type[Method]] = [KMeans, GaussianMixture, BayesianMixture, Spectral, Ward]

METHODS = {method.key: method for method in _LISTED}
