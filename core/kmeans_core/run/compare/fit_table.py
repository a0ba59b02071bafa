"""Compares a mixture's fit for each number of classes, as a paper's table does."""

from collections.abc import Iterator

from kmeans_core.base.notices import Fix, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.mixture.method import GaussianMixture, LatentClasses
from kmeans_core.methods.mixture.statistics import FitStatistics
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result

_SIGNIFICANT = 0.05


def has_fit_table(result: Result) -> bool:
    """Return whether the result is a mixture that was fitted to these rows by likelihood."""
    return result.recipe.algorithm.maximizes_likelihood and not result.recipe.kept_from


def fit_table(
    findings: Findings, progress: Progress = SILENT, *, bootstrap: bool = False
) -> list[FitStatistics]:
    """Return the fit of each k, after running the bootstrap tests if `bootstrap` is set."""
    if bootstrap:
        list(run_bootstrap_tests(findings, progress))
    return [*fits_by_k(findings, progress)]


def fits_by_k(findings: Findings, progress: Progress = SILENT) -> Iterator[FitStatistics]:
    """Yield the fit of each k, with the p of any bootstrap test that has been run."""
    return _mixture(findings, progress).fits_by_k(_highest_k(findings.result), progress)


def fits_tried(findings: Findings, progress: Progress = SILENT) -> list[FitStatistics]:
    """Return the fits that Auto compared, which end where the BIC has stopped falling."""
    return _mixture(findings, progress).fits_tried(findings.result.recipe.k_max, progress)


def run_bootstrap_tests(findings: Findings, progress: Progress = SILENT) -> Iterator[int]:
    """Test each k against k - 1, and yield it once `fits_by_k` has its p.

    The tests end with the first k, from the result's own on, that is no better at the 5% level.
    """
    method, result = _mixture(findings, progress), findings.result
    for found in fits_by_k(findings, progress):
        if found.k > 1:
            p = method.bootstrap_p(found.k, progress)
            yield found.k
            if p > _SIGNIFICANT and found.k >= result.fitted_k:
                return


def _highest_k(result: Result) -> int:
    return max(result.recipe.k_max, result.fitted_k)


def _mixture(findings: Findings, progress: Progress) -> GaussianMixture:
    if not has_fit_table(findings.result):
        raise UserError(
            "Only latent classes and Gaussian mixtures that are not locked have a table of fits.",
            Fix("Use latent classes", "recipe", {"method": LatentClasses.key}),
        )
    method = findings.clusterer(progress).method
    assert isinstance(method, GaussianMixture)
    return method
