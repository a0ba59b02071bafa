"""Offers scikit-learn's Dirichlet-process mixture (Blei and Jordan 2006), from good starts."""

import warnings
from functools import cache, partial
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.progress import Progress, run_cancellable
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.mixture.method import MAIN_DIRECTIONS, GaussianMixture
from kmeans_core.methods.mixture.reading import FURTHEST, LEAST_VARIANCE, MOST_AXES, winsorized
from kmeans_core.methods.mixture.search import SEARCH_ROWS, TABLE_ROWS
from kmeans_core.methods.row_limits import sample_notice
from kmeans_core.numerics.covariance import column_scales, covariance, whitening, z_scores
from kmeans_core.numerics.distances import distinct_rows
from kmeans_core.numerics.pca import main_axes
from kmeans_core.numerics.smoothing import jitter

_MOST_CELLS = 3_000_000
_MOST_TURNS = 100
_PATIENCE = 4  # how many more numbers of clusters are tried after the best one so far
# The gains in the lower bound, for each cell, below which a trial and then the last fit end. In 20
# columns the first is scikit-learn's tolerance for a Gaussian mixture.
_ROUGH_GAIN, _FINE_GAIN = 5e-5, 1e-5


class _Start(GaussianMixture):
    """A Gaussian mixture that need not converge, since the Bayesian fit carries it on."""

    most_work = 5e8  # more took as long as it saved the Bayesian fit, on a table of 30 columns


class BayesianMixture(GaussianMixture):
    """Fits a Dirichlet-process Gaussian mixture, treating every column as a number."""

    key = "bayesian"
    title = "Bayesian mixture"
    when_to_use = "A mixture that finds the number of clusters itself."
    description = "a Dirichlet-process Gaussian mixture"
    papers = ()
    k_is_ceiling = True
    takes_row_weights = maximizes_likelihood = False

    def fit(self, k: int, progress: Progress) -> Fit:
        progress.report("Fitting the mixture")
        return self._fit(1, k, progress)

    def refit(self, k: int, progress: Progress) -> Fit:
        """Start from all k clusters. As with other methods, a draw does not choose k again."""
        return self._fit(k, k, progress)

    @one_blas_thread()
    def _fit(self, fewest: int, most: int, progress: Progress) -> Fit:
        """Return the best fit that starts with `fewest` to `most` clusters in use."""
        points, seed = self.points, self.seed
        limit = max(SEARCH_ROWS, min(TABLE_ROWS, _MOST_CELLS // points.shape[1]))
        rows = np.random.default_rng(seed).permutation(sample_rows(len(points), limit, seed))
        sample = points[rows]
        if (distinct := len(distinct_rows(sample[:SEARCH_ROWS]))) == 1:
            # Make one cluster by hand if all rows are the same, since scikit-learn refuses such
            # rows.
            axes = np.eye(points.shape[1], 1)
            mixture = Mixture(points[:1].copy(), np.ones(1), axes, np.ones((1, 1, 1)))
            return Fit(mixture, mixture.assign(points, progress))
        # Add a little noise, or a Gaussian would shrink onto one value of a count or a rating.
        smooth = jitter(sample, seed, progress)
        tame = winsorized(smooth)
        axes = main_axes(z_scores(tame), progress) / column_scales(tame)[:, None]
        axes = axes @ _main_whitening(tame @ axes)
        leaves_axes_out, axes = axes.shape[1] > MOST_AXES, axes[:, :MOST_AXES]
        white = ((smooth - np.median(sample, axis=0)) @ axes).clip(-FURTHEST, FURTHEST)
        starts = _Start(smooth[:SEARCH_ROWS], seed)
        counts = range(min(fewest, distinct), min(most, distinct) + 1)
        model = _most_evident(white[:SEARCH_ROWS], starts, counts, progress)
        model.set_params(tol=_FINE_GAIN * white.size)
        model = _fitted(model, white, model.predict_proba(white), progress)
        # Take the centres from the rows themselves, as the model knows only the directions along
        # its axes.
        shares = model.predict_proba(white) + 1e-12
        centers = shares.T @ sample / shares.sum(axis=0)[:, None]
        mixture = Mixture(centers, model.weights_, axes, model.covariances_, not leaves_axes_out)
        progress.report("Labelling the rows")
        mixture = mixture.reordered(np.unique(mixture.assign(sample, progress).labels))
        notices = [*sample_notice("mixture", len(sample), len(points), "by their probabilities")]
        notices += [MAIN_DIRECTIONS] * leaves_axes_out
        return Fit(mixture, mixture.assign(points, progress), tuple(notices))


def _most_evident(rows: Floats, starts: _Start, counts: range, progress: Progress) -> Any:
    """Return the `BayesianGaussianMixture` of whitened rows that has the most evidence.

    Left alone, it takes thousands of turns to empty a needless cluster, and often never does.
    So it starts with each of `counts` clusters in use, until more have stopped helping.
    """
    fits, most = [], counts[-1]
    for used in counts:
        progress.report(f"Trying {used} of up to {most} clusters", used / most)
        memberships = starts.refit(used, progress).assignment.memberships
        assert memberships is not None
        model = bayesian_with_start()(
            n_components=most,
            covariance_prior=np.eye(rows.shape[1]),
            mean_precision_prior=0.1,  # the default prior of 1 would merge small, distant clusters
            reg_covar=LEAST_VARIANCE,
            tol=_ROUGH_GAIN * rows.size,  # this model's lower bound is a sum, and not a mean
        )
        start = np.pad(memberships, [(0, 0), (0, most - memberships.shape[1])])
        fits.append(_fitted(model, rows, start, progress))
        best = int(np.argmax([fit.lower_bound_ for fit in fits]))
        if used - counts[best] >= _PATIENCE:
            break
    return fits[best]


def _fitted(model: Any, rows: Floats, start: Floats, progress: Progress) -> Any:
    """Return `model` fitted from `start`, which holds each row's probability of each cluster."""
    from sklearn.exceptions import ConvergenceWarning

    model.start = start
    # Hide the warning that the fit did not converge, since its iterations are limited on purpose.
    # The filter stays, as undoing it is not thread-safe.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.mixture")
    return run_cancellable(partial(model.set_params(max_iter=_MOST_TURNS).fit, rows), progress)


def _main_whitening(columns: Floats) -> Floats:
    """Return a matrix that whitens the columns, with the directions of most variance first."""
    spread = covariance(columns)
    matrix = whitening(spread)
    return matrix @ np.linalg.eigh(matrix.T @ spread @ spread @ matrix)[1][:, ::-1]


@cache
def bayesian_with_start() -> Any:
    """Return a subclass of `BayesianGaussianMixture` that starts from given memberships.

    A test fails if a new scikit-learn stops calling the private method that is replaced here.
    """
    from sklearn.mixture import BayesianGaussianMixture

    class WithStart(BayesianGaussianMixture):
        def _initialize_parameters(self, rows: Floats, *_: Any, **__: Any) -> None:
            self._initialize(rows, self.start)

    return WithStart
