"""Size limits beside the k-means-constrained package.

That package has pins of its own. Install it in another environment, and name that environment's
Python in KMEANS_PEER_PYTHON.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from kmeans_core.run.clusterer import run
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


def _ours(points, k, limit):
    """A whole run, with the fit that has no limit and the names. The time is the processor's."""
    table = from_dataframe(pd.DataFrame(points).add_prefix("x"))
    names = [column.name for column in table.columns]
    recipe = recipe_for(table, k=k, columns=names, log=[], scale="none", size_limit=limit)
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


BENCHMARKS = {"size-limits": size_limits}
