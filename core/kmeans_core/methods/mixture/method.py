"""Offers the Gaussian mixture and latent classes, which differ in what they take as answers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.base.wording import join_names, plural
from kmeans_core.methods.k_scores import Criterion, Suggestion
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.method import Method
from kmeans_core.methods.mixture.bootstrap import bootstrap_p
from kmeans_core.methods.mixture.em import EM
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.mixture.gaussians import COVARIANCE_FORMS
from kmeans_core.methods.mixture.items import find_items, number_columns
from kmeans_core.methods.mixture.reading import MOST_AXES, Reading, read_points
from kmeans_core.methods.mixture.search import MixtureSearch, Solution
from kmeans_core.methods.mixture.statistics import FitStatistics, relative_entropy
from kmeans_core.methods.row_limits import check_enough_rows

_PATIENCE = 3  # how many more numbers of clusters Auto tries after the best one so far
# The largest sample size for the bootstrap test, which simulates every person about a hundred
# times.
_MOST_PEOPLE_DRAWN = 200_000

MAIN_DIRECTIONS = Notice(
    "main-directions",
    f"The mixture uses the {MOST_AXES} directions in which the columns vary most: "
    "more would give each cluster too many numbers to estimate.",
)


class GaussianMixture(Method):
    key = "mixture"
    title = "Gaussian mixture"
    when_to_use = "For groups that differ in shape, tilt or spread. Gives each row a probability."
    description = "a Gaussian mixture, fitted by maximum likelihood (Dempster et al. 1977)"
    papers: ClassVar[tuple[str, ...]] = ("Dempster",)
    k_criterion, k_papers = "the lowest BIC (Schwarz 1978)", ("Schwarz",)
    labeller = Mixture
    usual_covariance = "full"
    uses_distance = uses_column_weights = False
    draws_ellipses = has_sql = takes_row_weights = maximizes_likelihood = True
    curve_is_cost = False
    most_work: ClassVar[float] = np.inf  # the multiplications allowed for one run of EM

    def fit(self, k: int, progress: Progress) -> Fit:
        progress.report("Fitting the mixture")
        self._check_classes(k, progress)
        return self.refit(k, progress)

    @one_blas_thread()
    def refit(self, k: int, progress: Progress) -> Fit:
        search, reading = self._search(progress), self._reading(progress)
        k = min(k, search.distinct)
        em, solution = search.whole, search.of_whole(k, progress)
        statistics, memberships = self._described(em, solution, progress)
        mixture = reading.mixture(self.points, em, solution.sums, memberships)
        mixture = replace(mixture, statistics=statistics)
        notices = [*_doubts(statistics), *self._floor_notice(mixture, progress)]
        notices += [MAIN_DIRECTIONS] * reading.leaves_axes_out
        progress.report("Labelling the rows")
        assignment = mixture.assign(self.points, progress)
        if len(used := np.flatnonzero(np.bincount(assignment.labels))) < k:
            mixture = mixture.reordered(used)
            assignment = mixture.assign(self.points, progress)
            text = (
                f"No row is most likely in {k - len(used)} of the {k} clusters, "
                f"which leaves {len(used)}."
            )
            notices.insert(0, Notice("fewer-clusters", text))
        return Fit(mixture, assignment, tuple(notices))

    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        tried = self.fits_tried(k_max, progress)
        best, criterion = _lowest_bic(tried).k, None
        reason = f"The BIC, which weighs fit against complexity, is lowest at {best}."
        if min(tried, key=lambda each: each.bic).k != best:
            reason = f"Of the fits in which no cluster has collapsed, {best} has the lowest BIC."
            criterion = Criterion(f"{self.k_criterion} among non-degenerate fits", self.k_papers)
        if best == 1 < len(tried):
            best, reason = 2, "One cluster fits best by BIC, so 2 is just the simplest split."
            criterion = Criterion("parsimony, although the BIC was lowest for a single cluster")
        elif len(tried) == 1:
            reason = "These columns hold too little to estimate more than one cluster."
        return Suggestion(best, reason, {}, min(len(self.points), tried[0].n), criterion)

    def curve(self, k_max: int, progress: Progress) -> Iterator[tuple[int, float]]:
        return ((each.k, each.bic) for each in self.fits_by_k(k_max, progress))

    def fits_by_k(self, k_max: int, progress: Progress) -> Iterator[FitStatistics]:
        """Yield the statistics of each k that the rows can support, on up to `TABLE_ROWS` rows."""
        for k in range(1, self._most_classes(k_max, progress) + 1):
            progress.report(f"Trying {k} of up to {k_max} clusters", k / k_max)
            yield replace(self._statistics(k, progress), bootstrap_p=self._bootstrap_ps.get(k))

    def fits_tried(self, k_max: int, progress: Progress) -> list[FitStatistics]:
        """Return the fit statistics for k = 1, 2, ..., until the BIC has stopped falling."""
        tried: list[FitStatistics] = []
        for found in self.fits_by_k(k_max, progress):
            tried.append(found)
            if found.k - _lowest_bic(tried).k >= _PATIENCE:
                break
        return tried

    @cached_property
    def _bootstrap_ps(self) -> dict[int, float]:
        return {}

    @one_blas_thread()
    def bootstrap_p(self, k: int, progress: Progress) -> float:
        """Return the p of the bootstrap likelihood-ratio test of k classes against k - 1."""
        search = self._search(progress)
        if not self._reading(progress).has_frequencies:
            raise UserError(
                "The bootstrap test does not hold for survey weights. Compare the BICs instead."
            )
        if search.table.data.size > _MOST_PEOPLE_DRAWN:
            raise UserError(
                f"The bootstrap test draws at most {_MOST_PEOPLE_DRAWN:,} people. "
                "Compare the BICs instead."
            )
        if k not in self._bootstrap_ps:
            self._bootstrap_ps[k] = bootstrap_p(search, k, progress)
        return self._bootstrap_ps[k]

    @memoize
    def _reading(self, progress: Progress) -> Reading:
        points, columns, gaps = self.points, self.columns, self.gaps
        items = find_items(points, columns, gaps, progress, ratings=self.models_answers)
        form = COVARIANCE_FORMS[self.covariance]
        with one_blas_thread():
            return read_points(points, self.weights, columns, gaps, items, form, progress)

    @memoize
    def _search(self, progress: Progress) -> MixtureSearch:
        form = COVARIANCE_FORMS[self.covariance]
        return MixtureSearch(self._reading(progress).data, form, self.seed, None, self.most_work)

    @memoize
    @one_blas_thread()
    def _statistics(self, k: int, progress: Progress) -> FitStatistics:
        search = self._search(progress)
        return self._described(search.table, search.of_table(k, progress), progress)[0]

    def _described(
        self, em: EM, solution: Solution, progress: Progress
    ) -> tuple[FitStatistics, Floats]:
        """Return a solution's statistics, and its memberships, with shape (classes, rows)."""
        memberships, log_likelihood = em.memberships(solution.sums, progress)
        k, sizes = len(memberships), solution.sums[0, :, 0]
        statistics = FitStatistics(
            k,
            log_likelihood + self._reading(progress).log_jacobian(em.data),
            em.n_parameters(k),
            round(em.data.size),
            relative_entropy(memberships, em.data.weights),
            float(sizes.min() / sizes.sum()),
            solution.starts,
            solution.starts_at_best,
            k > 1 and bool(em.collapsed(solution.sums)[0]),
        )
        return statistics, memberships

    def _most_parameters(self, progress: Progress) -> float:
        """Return how many parameters the rows can identify (Goodman 1974)."""
        data = self._reading(progress).data
        return min(data.possible_patterns - 1, data.size if self.models_answers else np.inf)

    def _most_classes(self, k_max: int, progress: Progress) -> int:
        search, limit = self._search(progress), self._most_parameters(progress)
        ks = range(2, min(k_max, search.distinct) + 1)
        return max((k for k in ks if search.whole.n_parameters(k) <= limit), default=1)

    def _check_classes(self, k: int, progress: Progress) -> None:
        """Raise a `UserError`, with a fix, if the rows cannot support k classes."""
        if (most := self._most_classes(k, progress)) == k:
            return
        search = self._search(progress)
        if most == search.distinct:
            check_enough_rows(k, most)
        data, source = search.whole.data, plural(round(search.whole.data.size), "row")
        if data.possible_patterns - 1 == self._most_parameters(progress):
            source = f"the {data.possible_patterns:,.0f} possible patterns of answers"
        raise UserError(
            f"{k} classes have {search.whole.n_parameters(k):,} parameters, and {source} can "
            f"identify only {self._most_parameters(progress):,.0f}. Ask for at most {most}, or use "
            "k-means.",
            Fix(f"Use {most}", "recipe", {"k": most}),
            Fix("Use k-means", "recipe", {"method": "kmeans"}),
        )

    def _floor_notice(self, mixture: Mixture, progress: Progress) -> Iterator[Notice]:
        """Yield a notice if some cluster's variance in a column is only that column's floor."""
        reading = self._reading(progress)
        if reading.leaves_axes_out or len(mixture.weights) == 1:
            return
        variances = mixture.shapes.diagonal(axis1=1, axis2=2).min(axis=0)
        places = number_columns(reading.items, self.points.shape[1])
        held = set(places[variances < 1.001 * reading.data.floors].tolist())
        if names := [column.name for column in self.columns if column.start in held]:
            yield Notice(
                "variance-floor",
                f"A cluster hardly varies in {join_names(names)}. Its variance there was held at "
                "a floor, on which the likelihood and the BIC depend.",
            )


class LatentClasses(GaussianMixture):
    key = "classes"
    title = "Latent classes"
    when_to_use = "For answers: categories and ratings. Gives each row a probability."
    description = (
        "latent class analysis (Goodman 1974), fitted by maximum likelihood (Dempster et al. 1977)"
    )
    papers = ("Goodman", "Dempster")
    usual_covariance = "varying"
    models_answers = True
    draws_ellipses = False


def _lowest_bic(fits: list[FitStatistics]) -> FitStatistics:
    return min(fits, key=lambda each: (each.is_collapsed, each.bic))


def _doubts(found: FitStatistics) -> Iterator[Notice]:
    if found.is_collapsed:
        yield Notice(
            "collapsed",
            "In every start, a cluster was left with too few rows to estimate it. "
            "Ask for fewer clusters, or for a simpler covariance.",
            (Fix(f"Use {found.k - 1}", "recipe", {"k": found.k - 1}),),
        )
