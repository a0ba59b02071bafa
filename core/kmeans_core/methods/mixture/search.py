"""Runs scikit-learn's EM (Dempster, Laird and Rubin 1977) from good starts, on whitened rows."""

import warnings
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import Progress, run_cancellable
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.numerics.covariance import (
    column_scales,
    covariance,
    least_kurtosis_projection,
    whitening,
    z_scores,
)
from kmeans_core.numerics.distances import distinct_rows
from kmeans_core.numerics.pca import main_axes, main_directions
from kmeans_core.numerics.smoothing import jitter

SEARCH_ROWS, FIT_ROWS, MOST_AXES = 3_000, 30_000, 30
_MOST_CELLS = 3_000_000
# A cluster's least variance in any direction, as a share of the table's variance.
_LEAST_VARIANCE = 1e-4
# A row more standard deviations out than this would round a cluster's least variance away.
_FURTHEST = 1e4
_MOST_TURNS = 100
_PATIENCE = 4  # how many more numbers of clusters are tried after the best one so far
_SETTLED = 1e-3  # the change in a row's mean log-likelihood at which a fit ends


@dataclass(frozen=True, eq=False)
class MixtureSearch:
    """A sample made ready for mixtures. Starts are compared on its first `SEARCH_ROWS` rows."""

    sample: Floats  # the sampled rows, in random order
    plain: Floats  # the rows on which starts are compared, as z-scores
    white: Floats  # the sample along `axes`, centred
    axes: Floats
    leaves_axes_out: bool
    distinct: int  # the number of different rows among those on which starts are compared
    seed: int

    def gaussian(self, k: int, progress: Progress) -> Any:
        """Fit a `GaussianMixture`, starting from k-means on z-scores or on whitened rows."""
        from sklearn.mixture import GaussianMixture

        rows = self.white[:SEARCH_ROWS]

        def started_in(space: Floats) -> Any:
            start = np.eye(k)[quick_fit(space, k, self.seed, progress=progress).labels]
            # One row's worth of spread keeps a cluster of few rows from going flat.
            least = max(_LEAST_VARIANCE, k ** (1 - 2 / rows.shape[1]) / len(rows))
            model = GaussianMixture(k, reg_covar=least, tol=_SETTLED)
            return _fitted(model, rows, start, progress)

        plain = started_in(self.plain)
        white = max(
            map(started_in, (rows, least_kurtosis_projection(rows))),
            key=lambda fit: fit.lower_bound_,
        )
        # With many numbers to estimate, a poor start can win by chance alone.
        chance = k * rows.shape[1] ** 2 / 4 / len(rows)
        return white if white.lower_bound_ > plain.lower_bound_ + chance else plain

    def bayesian(self, k_max: int, progress: Progress) -> Any:
        """The `BayesianGaussianMixture` of the search rows that has the most evidence.

        Left alone, it takes thousands of turns to empty a needless cluster, and often never does.
        So it starts from every number of clusters in use, until more have stopped helping.
        """
        rows, fits = self.white[:SEARCH_ROWS], []
        most, width = min(k_max, self.distinct), rows.shape[1]
        for used in range(1, most + 1):
            progress.report(f"Trying {used} of up to {most} clusters", used / most)
            start = np.zeros((len(rows), most))
            start[:, :used] = self.gaussian(used, progress).predict_proba(rows)
            model = bayesian_with_start()(
                n_components=most,
                covariance_prior=np.eye(width),
                mean_precision_prior=0.1,  # at the default of 1, small far clusters merge
                reg_covar=_LEAST_VARIANCE,
                # Scaled by the number of rows, since this model's lower bound is a sum and not a
                # mean.
                tol=_SETTLED * len(rows) / 2,
            )
            fits.append(_fitted(model, rows, start, progress))
            best = int(np.argmax([fit.lower_bound_ for fit in fits]))
            if used - best > _PATIENCE:
                break
        return fits[best]

    def refined(self, model: Any, progress: Progress) -> Any:
        """`model` carried on to all the sampled rows, and further towards its end."""
        least = max(_LEAST_VARIANCE, model.reg_covar * len(self.plain) / len(self.white))
        model.set_params(tol=model.tol / 10, reg_covar=least)
        return _fitted(model, self.white, model.predict_proba(self.white), progress)


def _fitted(model: Any, rows: Floats, start: Floats, progress: Progress) -> Any:
    """`model` fitted from `start`, which holds each row's probability of each cluster."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    if isinstance(model, GaussianMixture):
        model.set_params(**_parameters(rows, start, model.reg_covar))
    else:
        model.start = start
    # Stopping at `_MOST_TURNS` is intended. The filter stays, as undoing it is not thread-safe.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.mixture")
    return run_cancellable(partial(model.set_params(max_iter=_MOST_TURNS).fit, rows), progress)


def _parameters(rows: Floats, start: Floats, least_variance: float) -> dict[str, Floats]:
    """The M step of EM, as the arguments through which `GaussianMixture` takes a start."""
    sizes = start.sum(axis=0) + 1e-14
    means = start.T @ rows / sizes[:, None]
    floor = least_variance * np.eye(rows.shape[1])
    precisions = np.linalg.inv(
        [
            (shares * (rows - mean).T) @ (rows - mean) / size + floor
            for shares, mean, size in zip(start.T, means, sizes, strict=True)
        ]
    )
    symmetric = (precisions + precisions.transpose(0, 2, 1)) / 2
    return {"weights_init": sizes / sizes.sum(), "means_init": means, "precisions_init": symmetric}


def mixture_search(points: Floats, seed: int, progress: Progress) -> MixtureSearch:
    limit = max(SEARCH_ROWS, min(FIT_ROWS, _MOST_CELLS // points.shape[1]))
    rows: Ints = np.random.default_rng(seed).permutation(sample_rows(len(points), limit, seed))
    sample = points[rows]
    searched = sample[:SEARCH_ROWS]
    distinct = len(distinct_rows(searched))
    progress.check()
    # On counts and ratings a Gaussian would shrink onto one value, where its likelihood is endless.
    smooth = jitter(sample, seed, progress)
    tame = _winsorized(smooth)
    axes = main_axes(z_scores(tame), progress) / column_scales(tame)[:, None]
    axes = axes @ _main_whitening(tame @ axes)
    origin = np.median(searched, axis=0)
    kept = axes[:, :MOST_AXES]
    white = np.clip((smooth - origin) @ kept, -_FURTHEST, _FURTHEST)
    leaves_out = axes.shape[1] > MOST_AXES
    return MixtureSearch(
        sample,
        main_directions(z_scores(searched), progress),
        white,
        kept,
        leaves_out,
        distinct,
        seed,
    )


def _main_whitening(columns: Floats) -> Floats:
    """`whitening`, with the directions in which the columns spread most coming first."""
    spread = covariance(columns)
    matrix = whitening(spread)
    return matrix @ np.linalg.eigh(matrix.T @ spread @ spread @ matrix)[1][:, ::-1]


def _winsorized(sample: Floats) -> Floats:
    """Far outliers pulled in, so that they do not squeeze all other rows into one dot."""
    low, high = np.quantile(sample[:SEARCH_ROWS], [0.05, 0.95], axis=0)
    reach = np.where(high > low, 5 * (high - low), np.inf)
    return np.clip(sample, low - reach, high + reach)


@cache
def bayesian_with_start() -> Any:
    """`BayesianGaussianMixture`, which has no public way to take a start.

    A test fails if a new scikit-learn stops calling the private method that is replaced here.
    """
    from sklearn.mixture import BayesianGaussianMixture

    class WithStart(BayesianGaussianMixture):
        def _initialize_parameters(self, rows: Floats, *_: Any, **__: Any) -> None:
            self._initialize(rows, self.start)

    return WithStart
