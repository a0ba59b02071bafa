"""Generated tables whose groups are known, each family with one difficulty of real tables.

`generate("skewed", rows=600, groups=4, seed=0)` gives a data frame and each row's group. The groups
are well separated, so a score under 0.9 is the method's fault. With `groups=1` there are none.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator

from kmeans_core.base.arrays import Floats, Ints

Family = Callable[[Generator, Ints], pd.DataFrame]

_APART = 6.0  # standard deviations between the two nearest centres


def generate(family: str, rows: int, groups: int, seed: int) -> tuple[pd.DataFrame, Ints]:
    rng = np.random.default_rng([seed, rows, groups, *family.encode()])
    shares = np.geomspace(1, 8, groups) if family == "uneven" else rng.uniform(1, 1.5, groups)
    edges = np.cumsum(shares) / shares.sum()
    truth = rng.permutation(edges.searchsorted((np.arange(rows) + 0.5) / rows))
    return FAMILIES[family](rng, truth), truth


def _blobs(rng: Generator, truth: Ints, width: int | None = None) -> Floats:
    """Round groups of deviation 1. The most even of some draws keeps any two from pairing up."""
    groups, width = truth.max() + 1, width or int(rng.integers(4, 9))
    centers = np.zeros((1, width))
    if groups > 1:
        draws = rng.standard_normal((20, groups, width))
        apart = np.linalg.norm(draws[:, :, None] - draws[:, None], axis=3)
        apart = apart[:, *np.triu_indices(groups, 1)]
        best = np.argmax(apart.min(axis=1) / apart.mean(axis=1))
        centers = draws[best] * _APART / apart[best].min()
    return centers[truth] + rng.standard_normal((len(truth), width))


def _frame(values: np.ndarray, stem: str = "measure") -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"{stem}_{i + 1}" for i in range(values.shape[1])])


def _in_units(rng: Generator, points: Floats) -> pd.DataFrame:
    """Each column in a unit and from an origin of its own."""
    width = points.shape[1]
    return _frame((points + rng.uniform(20, 60, width)) * 10 ** rng.uniform(-1, 3, width))


def _round(rng: Generator, truth: Ints) -> pd.DataFrame:
    return _in_units(rng, _blobs(rng, truth))


def _skewed(rng: Generator, truth: Ints) -> pd.DataFrame:
    """Amounts, whose groups are round only in logs."""
    points = _blobs(rng, truth)
    return _frame(100 * np.exp(points / points.std(axis=0) * rng.uniform(0.7, 1.4)), "amount")


def _outliers(rng: Generator, truth: Ints) -> pd.DataFrame:
    """One row in 200, and at least one, has a cell with a slipped decimal mark."""
    frame = _round(rng, truth)
    values, count = frame.to_numpy(copy=True), max(1, len(truth) // 200)
    cells = rng.choice(len(truth), count, replace=False), rng.integers(frame.shape[1], size=count)
    values[cells] *= rng.choice([10, 100], count)
    return _frame(values)


def _noise_columns(rng: Generator, truth: Ints) -> pd.DataFrame:
    """Four columns hold the groups, and eight hold nothing."""
    n = len(truth)
    noise = [rng.standard_normal((n, 6)), rng.uniform(-2, 2, (n, 2))]
    return _in_units(rng, rng.permutation(np.hstack([_blobs(rng, truth, 4), *noise]), axis=1))


def _correlated(rng: Generator, truth: Ints) -> pd.DataFrame:
    """A factor that has nothing to do with the groups, such as size, runs through every column."""
    points = _blobs(rng, truth)
    factor = rng.standard_normal((len(truth), 1)) * rng.uniform(2, 4, points.shape[1])
    return _in_units(rng, np.hstack([points + factor, factor[:, :1] + _blobs(rng, truth * 0, 1)]))


def _gaps(rng: Generator, truth: Ints) -> pd.DataFrame:
    """A tenth of the cells are empty. The groups lie further apart, to be found without them."""
    points = np.hstack([_blobs(rng, truth, 4), _blobs(rng, truth, 4)])
    return _in_units(rng, points).mask(rng.random(points.shape) < 0.1)


def _patterns(rng: Generator, truth: Ints, width: int, levels: int) -> Ints:
    """Each row's group's usual answers: of some draws, the one whose groups differ most."""
    groups = truth.max() + 1
    draws = rng.integers(levels, size=(50, groups, width))
    differences = (draws[:, :, None] != draws[:, None]).sum(axis=3) + width * np.eye(groups)
    return draws[differences.min(axis=(1, 2)).argmax()][truth]


def _ratings(rng: Generator, truth: Ints) -> pd.DataFrame:
    usual = 1.8 + 2.4 * _patterns(rng, truth, 12 + truth.max(), 2)
    return _frame(np.rint(rng.normal(usual, 0.8)).clip(1, 5).astype(int), "question")


def _flags(rng: Generator, truth: Ints) -> pd.DataFrame:
    usual = _patterns(rng, truth, 20 + truth.max(), 2)
    return _frame(usual ^ (rng.random(usual.shape) < 0.08), "has")


def _categories(rng: Generator, truth: Ints, width: int = 10) -> pd.DataFrame:
    usual = _patterns(rng, truth, width + truth.max() // 2, 4)
    answers = np.where(rng.random(usual.shape) < 0.15, rng.integers(4, size=usual.shape), usual)
    return _frame(np.array(["pine", "oak", "birch", "elm"])[answers], "choice")


def _categories_and_noise(rng: Generator, truth: Ints) -> pd.DataFrame:
    """The categories hold the groups, and the two numbers beside them nothing."""
    return _categories(rng, truth).join(_in_units(rng, _blobs(rng, truth * 0, 2)))


def _numbers_and_noise(rng: Generator, truth: Ints) -> pd.DataFrame:
    """The numbers hold the groups, and the flags and categories beside them nothing."""
    n = len(truth)
    flags = _frame((rng.random((n, 3)) < [0.5, 0.3, 0.1]).astype(int), "has")
    choices = _frame(rng.choice(["pine", "oak", "birch"], (n, 2)), "choice")
    return _round(rng, truth).join(flags).join(choices)


FAMILIES: dict[str, Family] = {
    "round": _round,
    "skewed": _skewed,
    "outliers": _outliers,
    "noise columns": _noise_columns,
    "correlated": _correlated,
    "uneven": _round,
    "gaps": _gaps,
    "ratings": _ratings,
    "flags": _flags,
    "categories": _categories,
    "categories beside noise": _categories_and_noise,
    "numbers beside flags": _numbers_and_noise,
}
