"""Size limits beside the k-means-constrained package, and edits and the hierarchy on 1M rows.

That package has pins of its own. Install it in another environment, and name that environment's
Python in KMEANS_PEER_PYTHON.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from kmeans_core.base.progress import SILENT
from kmeans_core.recipe.edits import LeaveOut, Merge, Renumber, Split
from kmeans_core.run.clusterer import Clusterer, run
from kmeans_core.run.segments.hierarchy import Hierarchy
from kmeans_core.run.segments.identity import Guide, fit_like_guide, number_like_result
from kmeans_core.run.set_up import recipe_for
from kmeans_core.tables.read import from_dataframe
from tests.benchmarks.harness import blobs, print_header, print_row, ratio, seconds

_PEER = """
import json, sys, time, numpy
from k_means_constrained import KMeansConstrained
points, (k, least, most) = numpy.load(sys.argv[1]), map(int, sys.argv[2:])
started = time.process_time()
labels = KMeansConstrained(k, least, most, random_state=0).fit(points).labels_
print(json.dumps([time.process_time() - started, labels.tolist()]))
"""


def _tables(rows, seed):
    rng = np.random.default_rng(seed)
    shares = 0.55 ** np.arange(8)
    members = rng.choice(8, rows, p=shares / shares.sum())
    yield "uneven groups", rng.normal(0, 3, (8, 8))[members] + rng.normal(size=(rows, 8)), 8
    yield "overlapping", blobs(rows, 8, 5, 1.0, seed), 6
    yield "long tails", rng.lognormal(size=(rows, 8)), 8


def _cost(points, labels):
    return sum(points[labels == i].var(axis=0).sum() * (labels == i).sum() for i in set(labels))


def _set_up(points, k, limit):
    table = from_dataframe(pd.DataFrame(points).add_prefix("x"))
    names = [column.name for column in table.columns]
    return table, recipe_for(table, k=k, columns=names, log=[], scale="none", size_limit=limit)


def _ours(points, k, limit):
    """A whole run, with the fit that has no limit and the names. The time is the processor's."""
    table, recipe = _set_up(points, k, limit)
    started = time.process_time()
    result = run(table, recipe)
    return time.process_time() - started, result.labels


def _peers(points, k, limit):
    n = len(points)
    sizes = (n // k, -(-n // k)) if limit == "equal" else (round(limit * n), n)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "points.npy"), np.ascontiguousarray(points))
        python = os.environ.get("KMEANS_PEER_PYTHON", sys.executable)
        words = [python, "-c", _PEER, path, *map(str, (k, *sizes))]
        done = subprocess.run(words, capture_output=True, check=False)
    return json.loads(done.stdout) if done.returncode == 0 else None


def size_limits(seed=1):
    print_header("Table", "Limit", "Ours", "Sizes", "Peer", "Speed-up", "Our cost over the peer's")
    _ours(blobs(500, 8, 3), 4, "equal")  # loads the modules
    for rows in (10_000, 1_000_000):
        for name, points, k in _tables(rows, seed):
            for limit in (0.1, "equal"):
                taken, labels = _ours(points, k, limit)
                sizes, against = np.bincount(labels), ["–"] * 3
                if rows == 10_000 and (peer := _peers(points, k, limit)):
                    excess = _cost(points, labels) / _cost(points, np.array(peer[1])) - 1
                    against = [seconds(peer[0]), ratio(peer[0], taken), f"{excess:+.2%}"]
                span = f"{sizes.min():,} to {sizes.max():,}"
                print_row(f"{rows:,} x 8, {name}, k = {k}", limit, seconds(taken), span, *against)


def segments():
    """The work behind each action, without the window, which draws only a few hundred shapes."""

    def timed(title, work):
        started = time.process_time()
        answer = work()
        print_row(title, seconds(time.process_time() - started))
        return answer

    table, recipe = _set_up(blobs(1_000_000, 10, 8, 1.5), 8, None)
    print_header("On 1M x 10", "Processor time")
    clusterer = Clusterer(table, recipe)
    first = timed("First fit, k = 8", lambda: clusterer.result(recipe))
    for edit in (Renumber((3, 1)), Merge((0, 1)), Split((0,)), LeaveOut((2,))):
        timed(type(edit).__name__, partial(clusterer.result, replace(recipe, edits=(edit,))))
    timed(
        "Keeping the numbers, without the fit",
        lambda: fit_like_guide(clusterer, recipe, Guide(first)),
    )
    timed("Numbering a live frame", lambda: number_like_result(first.labels, first))
    hierarchy = Hierarchy(clusterer)
    for title in ("Flow, k = 1 to 10", "Flow again, after a click"):
        timed(title, lambda: [*hierarchy.stages(first, SILENT)])
    recipe = replace(recipe, method="ward")
    clusterer = Clusterer(table, recipe)
    wards = timed("Ward's fit", lambda: clusterer.result(recipe))
    timed("Dendrogram", lambda: Hierarchy(clusterer).branches(wards, SILENT))
    timed("Another cut", lambda: fit_like_guide(clusterer, replace(recipe, k=5), Guide(wards)))


BENCHMARKS = {"size-limits": size_limits, "segments-1m": segments}
