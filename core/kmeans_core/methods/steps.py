"""Plain k-means, one visible step at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

import numpy as np

from kmeans_core.arrays import Floats, Ints
from kmeans_core.methods.kmeans import NearestCenter, quick_fit

Start = Literal["random", "plus-plus"]


@dataclass(frozen=True, eq=False)
class Step:
    kind: Literal["start", "assign", "move", "done"]
    iteration: int
    centers: Floats
    labels: Ints | None
    cost: float


def plain_steps(points: Floats, k: int, start: Start, seed: int) -> Iterator[Step]:
    if start == "random":
        centers = points[np.random.default_rng(seed).choice(len(points), k, replace=False)]
    else:
        centers = quick_fit(points[:2000], k, seed).centers
    found = NearestCenter(centers).assign(points)
    yield Step("start", 0, centers, None, float(found.squared_distances.sum()))
    for iteration in count(1):
        labels = found.labels
        yield Step("assign", iteration, centers, labels, float(found.squared_distances.sum()))
        centers = np.array([points[labels == i].mean(axis=0) for i in range(k)])
        cost = float(((points - centers[labels]) ** 2).sum())
        yield Step("move", iteration, centers, labels, cost)
        found = NearestCenter(centers).assign(points)
        if np.array_equal(found.labels, labels):
            yield Step("done", iteration, centers, labels, cost)
            return
