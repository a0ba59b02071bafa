"""Latent classes beside StepMix, the Gaussian mixture beside scikit-learn, and a million rows.

StepMix is no dependency. Install it to run its benchmark.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import kmeans_core
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.columns import PointColumn
from kmeans_core.methods.mixture.method import LatentClasses
from kmeans_core.methods.mixture.search import MixtureSearch
from tests.benchmarks.harness import (
    Skipped,
    in_fresh_process,
    megabytes,
    print_header,
    print_row,
    ratio,
    seconds,
    shared_file,
)

TABLES = ("penguins", "wine", "pima_diabetes", "wholesale_customers", "kdd98_donors", "cc_general")
# What an analyst would write: z-scores, full covariances, and the lowest BIC of 1 to 10 clusters.
SCRIPT = """
import sys, numpy as np, pandas as pd
from sklearn.mixture import GaussianMixture
frame = pd.read_csv(sys.argv[1])
z = ((frame - frame.mean()) / frame.std(ddof=0)).to_numpy()
fits = [GaussianMixture(k, random_state=0).fit(z) for k in range(1, 11)]
best = min(fits, key=lambda fit: fit.bic(z))
frame.assign(cluster=best.predict(z)).to_csv(sys.argv[2])
bic = best.bic(z) + 2 * len(z) * np.log(frame.std(ddof=0)).sum()
print(best.n_components, bic, np.linalg.eigvalsh(best.covariances_).min())
"""


def _timed(work):
    """Return the processor seconds of `work` and its children, its seconds and its answer."""
    before, started = sum(psutil.Process().cpu_times()[:4]), time.perf_counter()
    answer = work()
    return sum(psutil.Process().cpu_times()[:4]) - before, time.perf_counter() - started, answer


def _output(*words):
    """Run a program with one matrix thread, since idle ones would add to its processor time."""
    threads = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.check_output([*map(str, words)], text=True, env=threads)


@one_blas_thread()
def latent_classes():
    """Fit 2 to 5 classes to the election answers, with ten starts each."""
    try:
        from stepmix.stepmix import StepMix
    except ImportError:
        raise Skipped("StepMix is not installed") from None
    path = shared_file("published/election.csv")
    rows = kmeans_core.cluster(path, 1, method="classes").prepared
    codes = pd.read_csv(path).apply(lambda column: column.str[0].astype(float) - 1)

    def ours(k):
        method = LatentClasses(rows.points, 0, columns=rows.columns, gaps=rows.gaps)
        em = method._search(SILENT).whole
        search = MixtureSearch(em.data, em.form, 0, starts=10)
        return search.whole.memberships(search.of_whole(k, SILENT).sums, SILENT)[1]

    def theirs(k):
        settings = {"n_init": 10, "random_state": 0, "verbose": 0, "progress_bar": 0}
        with warnings.catch_warnings(action="ignore"):
            model = StepMix(k, measurement="categorical_nan", **settings).fit(codes)
        return model.score(codes) * len(codes)

    print_header("Classes", "Ours", "StepMix", "Speed-up", "Our log-likelihood", "Its")
    totals = np.zeros(2)
    for k in range(2, 6):
        (own, _, best), (peer, _, peers) = (_timed(lambda f=f, k=k: f(k)) for f in (ours, theirs))
        print_row(k, seconds(own), seconds(peer), ratio(peer, own), f"{best:.3f}", f"{peers:.3f}")
        totals += own, peer
    print_row("All", *map(seconds, totals), ratio(totals[1], totals[0]), "", "")


def mixture_on_auto():
    """Time whole processes on the same complete rows of the columns that the app would choose."""
    print_header(
        "Table", "Ours", "Script", "By processor", "By clock", "Our k, BIC", "Its k, BIC",
        "Its least variance",
    )  # fmt: skip
    for name in TABLES:
        chosen = kmeans_core.cluster(shared_file(f"real/{name}.csv"), 1, method="mixture").prepared
        frame = pd.DataFrame(chosen.points).add_prefix("x")
        frame = frame.drop(index=chosen.gaps.rows if chosen.gaps else [])
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(source := Path(folder, "rows.csv"), index=False)
            target = Path(folder, "out.csv")
            ours = sys.executable, "-m", "kmeans_cli.main", "cluster", source, "--method", "mixture"
            ours += "--columns", *frame, "--scale", "zscore", "--no-log", "--json", "-o", target
            own, own_clock, printed = _timed(lambda words=ours: _output(*words))
            theirs = sys.executable, "-c", SCRIPT, source, target
            peer, clock, answer = _timed(lambda words=theirs: _output(*words))
        record, (k, bic, least) = json.loads(printed), map(float, answer.split())
        print_row(
            name, seconds(own), seconds(peer), ratio(peer, own), ratio(clock, own_clock),
            f"{record['k']}, {record['fit']['bic']:,.0f}", f"{k:.0f}, {bic:,.0f}", f"{least:.0e}",
        )  # fmt: skip


class _Watch(Progress):
    """Records the longest time for which no thread looked whether the work was cancelled."""

    def __init__(self):
        self.last, self.longest = time.perf_counter(), 0.0

    def check(self):
        now = time.perf_counter()
        self.last, self.longest = now, max(self.longest, now - self.last)


def _fit_answers(n_rows):
    rng, points = np.random.default_rng(0), np.empty((n_rows, 20), order="F")
    truth = rng.integers(4, size=n_rows)
    for column in points.T:
        column[:] = rng.binomial(4, rng.uniform(0.2, 0.8, 4)[truth])
    columns = tuple(PointColumn(f"q{place}", "rating", place) for place in range(20))
    watch = _Watch()
    processor, _, _ = _timed(lambda: LatentClasses(points, 0, columns=columns).fit(4, watch))
    return processor, watch.longest


def many_answers():
    """Fit four classes to 20 ratings of five points."""
    print_header("Rows", "Processor time", "Peak memory", "Longest wait for Cancel")
    for n_rows in (250_000, 500_000, 1_000_000):
        (processor, wait), peak = in_fresh_process(_fit_answers, n_rows)
        print_row(f"{n_rows:,}", seconds(processor), megabytes(peak), seconds(wait))


BENCHMARKS = {
    "latent-classes": latent_classes,
    "mixture-on-auto": mixture_on_auto,
    "many-answers": many_answers,
}
