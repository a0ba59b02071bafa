"""Runs textbook k-means one step at a time, so that the window can show how it works."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.kmeans.engine import checked_distinct
from kmeans_core.methods.kmeans.lloyd import LiftedPoints, Lloyd
from kmeans_core.methods.kmeans.nearest import squared_distances
from kmeans_core.methods.kmeans.search.starts import draw_centers
from kmeans_core.numerics.distances import distinct_rows

Start = Literal["random", "plus-plus"]

_CANDIDATES = 50_000  # the number of rows from which the starting centres are picked


@dataclass(frozen=True, eq=False)
class LloydStep:
    """The centres and labels after one step. Its arrays are never changed afterwards."""

    kind: Literal["start", "assign", "move", "done"]
    # The iteration's number, 0 at the start. An assignment and the move after it share a number.
    iteration: int
    centers: Floats
    labels: Ints | None  # each row's cluster; None before the first assignment
    # The sum of squared distances under `labels`. At the start, each row takes its nearest centre.
    cost: float


def plain_steps(
    points: Floats, k: int, start: Start, seed: int, progress: Progress = SILENT
) -> Iterator[LloydStep]:
    """Yield the start, then an assignment and a move in turn, and "done" once no label changes."""

    def cost_of(centers: Floats) -> float:
        return float(squared_distances(points, centers, run.labels, progress).sum())

    rows = LiftedPoints(points, progress)
    checked_distinct(rows, k, progress)
    candidates = points[sample_rows(len(points), _CANDIDATES, seed)]
    run = Lloyd(rows, _pick(candidates, k, start, np.random.default_rng(seed), progress), progress)
    run.fill_empty()
    cost = cost_of(run.centers)
    yield LloydStep("start", 0, run.centers, None, cost)
    while not run.settled:
        labels, iteration = run.labels.copy(), run.iteration + 1
        yield LloydStep("assign", iteration, run.centers, labels, cost)
        yield LloydStep("move", iteration, run.means, labels, cost_of(run.means))
        run.step()
        run.fill_empty()
        cost = cost_of(run.centers)
    yield LloydStep("done", run.iteration, run.centers, run.labels, cost)


def _pick(points: Floats, k: int, start: Start, rng: Generator, progress: Progress) -> Floats:
    """Return k rows as starting centres. If some repeat, `Lloyd.fill_empty` replaces them."""
    if start == "plus-plus":
        return draw_centers(points, np.ones(len(points)), k, rng, progress)
    distinct = distinct_rows(points)
    return distinct[rng.choice(len(distinct), k, replace=len(distinct) < k)]
