"""The methods beside k-means against plain scikit-learn, and the time of each statistic."""

import time
import warnings
from functools import partial

import numpy as np

from kmeans_core.base.progress import SILENT
from kmeans_core.insight.rules.explain import Feature, explain
from kmeans_core.insight.stability import kmeans_stability_by_k, stability
from kmeans_core.insight.verdict.sample import VERDICT_ROWS, JudgedRows
from kmeans_core.insight.verdict.structure import judge_rows
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.fitting import refit
from kmeans_core.methods.kmeans.fit import kmeans
from kmeans_core.methods.trials.choose_k import suggest_k
from kmeans_core.numerics.silhouette import silhouette
from tests.benchmarks.harness import (
    best_of,
    blobs,
    in_fresh_process,
    megabytes,
    print_header,
    print_row,
    ratio,
    seconds,
)

K, K_MAX, COLUMNS = 5, 10, 10
# Past these numbers of rows, scikit-learn on all rows is not waited for.
PEER_ROWS = {
    "Decorrelated": 10**6,
    "Adapted": 0,
    "Mixture": 10**6,
    "Bayesian": 10**5,
    "Spectral": 10**4,
    "Ward": 10**4,
}


def tilted_groups(rows):
    """Overlapping groups in correlated columns, and the group of each row."""
    rng = np.random.default_rng(0)
    truth = rng.integers(K, size=rows)
    points = np.empty((rows, COLUMNS), order="F")
    for column, centers in zip(points.T, rng.normal(0, 2, (COLUMNS, K)), strict=True):
        column[:] = rng.standard_normal(rows) + centers[truth]
    points[:, 1::2] += points[:, ::2]
    return points, truth


def ours(method, points):
    if method in ("Decorrelated", "Adapted"):
        return refit(METHODS["kmeans"], method.lower(), points, K, 0).fit.assignment.labels
    k = K_MAX if method == "Bayesian" else K
    return METHODS[method.lower()](points, 0).fit(k, SILENT).assignment.labels


def peer(method, points):
    from sklearn import cluster, decomposition, mixture, pipeline

    model = {
        "Decorrelated": pipeline.make_pipeline(
            decomposition.PCA(whiten=True), cluster.KMeans(K, random_state=0)
        ),
        "Mixture": mixture.GaussianMixture(K, random_state=0),
        "Bayesian": mixture.BayesianGaussianMixture(n_components=K_MAX, random_state=0),
        "Ward": cluster.AgglomerativeClustering(K),
        "Spectral": cluster.SpectralClustering(K, affinity="nearest_neighbors", random_state=0),
    }[method]
    with warnings.catch_warnings(action="ignore"):
        return model.fit_predict(points)


def timed(fit, method, rows):
    """The seconds of one fit, and its adjusted Rand index. Imports are not timed."""
    from sklearn.metrics import adjusted_rand_score

    fit(method, tilted_groups(200)[0])
    points, truth = tilted_groups(rows)
    started = time.perf_counter()
    labels = fit(method, points)
    took = time.perf_counter() - started
    return took, adjusted_rand_score(truth[:100_000], labels[:100_000])


def other_methods():
    print(f"{K} groups in {COLUMNS} columns. Memory is the process's peak, with the table.\n")
    print_header("Method", "Rows", "Time", "Memory", "Agreement", "scikit-learn", "Its agreement")
    for method, peer_rows in PEER_ROWS.items():
        for rows in sorted({10**6, peer_rows} - {0}):
            (took, agreement), peak = in_fresh_process(timed, ours, method, rows)
            cells = ["not run" if peer_rows else "has none", ""]
            if rows <= peer_rows:
                (its_time, its_agreement), _ = in_fresh_process(timed, peer, method, rows)
                cells = [ratio(its_time, took), f"{its_agreement:.3f}"]
            print_row(
                method, f"{rows:,}", seconds(took), megabytes(peak), f"{agreement:.3f}", *cells
            )


def statistics():
    tables = [blobs(rows, COLUMNS, K, spread=1) for rows in (1_000, 1_000_000)]
    labelled = [(points, kmeans(points, K).labels) for points in tables]
    works = {
        "Suggested k": lambda points, _: suggest_k(points, K_MAX, 0),
        "Verdict": lambda points, _: judge_rows(
            JudgedRows.of_numbers(points[:VERDICT_ROWS]), K_MAX, 0
        ),
        "Silhouette": lambda points, labels: silhouette(points, labels, 0),
        "Stability": lambda points, labels: stability(points, labels, 0),
        "Stability of each k": lambda points, _: kmeans_stability_by_k(points, K_MAX, 0),
        "Rules": lambda points, labels: explain(
            [Feature(f"x{i}", column) for i, column in enumerate(points.T)], labels, 0
        ),
    }
    print_header(f"{COLUMNS} columns, k = {K}", *(f"{len(points):,} rows" for points in tables))
    for name, work in works.items():
        print_row(name, *(seconds(best_of(partial(work, *pair))[0]) for pair in labelled))


BENCHMARKS = {"other-methods": other_methods, "statistics": statistics}
