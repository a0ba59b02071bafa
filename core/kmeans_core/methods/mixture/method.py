"""The two mixtures as methods. Both score each k by the BIC (Schwarz 1978)."""

from collections.abc import Iterator

from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.method import Method
from kmeans_core.methods.mixture.fit import Mixture, fit_bayesian, fit_mixture
from kmeans_core.methods.mixture.search import SEARCH_ROWS, MixtureSearch, mixture_search


class GaussianMixture(Method):
    key = "mixture"
    title = "Gaussian mixture"
    when_to_use = "For groups that differ in shape, tilt or spread. Gives each row a probability."
    description = "a Gaussian mixture with full covariances"
    k_criterion, k_papers = "the lowest BIC (Schwarz 1978)", ("Schwarz",)
    labeller = Mixture
    uses_distance = uses_column_weights = False
    draws_ellipses = stores_covariances = True
    curve_is_cost = False

    def fit(self, k: int, progress: Progress) -> Fit:
        return fit_mixture(self.points, self._search(progress), k, progress)

    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        curve = dict(self.curve(k_max, progress))
        best = min(curve, key=curve.__getitem__)
        reason = f"The BIC, which weighs fit against complexity, is lowest at {best}."
        if best == 1 < len(curve):
            best, reason = 2, "One Gaussian fits best by BIC, so 2 is just the simplest split."
        return Suggestion(best, reason, {}, min(len(self.points), SEARCH_ROWS))

    def curve(self, k_max: int, progress: Progress) -> Iterator[tuple[int, float]]:
        """The BIC on at most `SEARCH_ROWS` rows. Lower is better."""
        for k in range(1, min(k_max, self._search(progress).distinct) + 1):
            progress.report(f"Trying {k} of up to {k_max} clusters", k / k_max)
            yield k, self._bic(k, progress)

    @memoize
    @one_blas_thread()
    def _search(self, progress: Progress) -> MixtureSearch:
        return mixture_search(self.points, self.seed, progress)

    @memoize
    @one_blas_thread()
    def _bic(self, k: int, progress: Progress) -> float:
        search = self._search(progress)
        if search.distinct == 1:
            return 0.0
        return float(search.gaussian(k, progress).bic(search.white[:SEARCH_ROWS]))


class BayesianMixture(GaussianMixture):
    key = "bayesian"
    title = "Bayesian mixture"
    when_to_use = "A mixture that finds the number of clusters itself."
    description = "a Dirichlet-process Gaussian mixture"
    k_is_ceiling = True

    def fit(self, k: int, progress: Progress) -> Fit:
        return fit_bayesian(self.points, self._search(progress), k, progress)
