"""Whether the table has groups at all: a Monte Carlo test against like tables that have none.

It follows the gap statistic (Tibshirani, Walther and Hastie 2001), but asks chiefly how many rows
lie on the clusters' borders. The spread alone would take any flat or curved cloud for groups.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.insight.verdict.misfit import find_misfit
from kmeans_core.insight.verdict.sample import JudgedRows
from kmeans_core.insight.verdict.separation import separation
from kmeans_core.numerics.covariance import covariance, whitening
from kmeans_core.numerics.pca import main_directions
from kmeans_core.prepare.preparation import Preparation, Prepared

FEWEST_ROWS_TO_JUDGE = 12
_ROWS_A_CLUSTER = 6
_KS = (2, 3, 4, 5, 7, 10, 14, 20, 30)  # a k near the true one shows most of its borders
_MOST_K_UNASKED = 10
# More tables are drawn only while the evidence lies between these two.
_FIRST_TABLES, _MORE_TABLES, _UNDECIDED = 6, 10, (1.5, 8.0)

# Evidence is in standard deviations of the tables without groups. The limits were set on the
# tuning families of tests/benchmarks/verdict_noise.py, for under 2% of false alarms.
_THINNER, _TIGHTER, _THINNER_ALONE = 2.8, 1.0, 4.5
_MISMATCH = 0.011  # added to each deviation, since no reference has a table's exact outline
_CLEAR_BORDER = 0.68  # of the references' border rows; round groups 4 deviations apart have this


@dataclass(frozen=True)
class Verdict:
    level: Literal["clear", "weak", "none"]
    short: str
    text: str


CLEAR = Verdict(
    "clear", "clear groups", "Clear groups: they stand much further apart than random data's would."
)
NOT_ROUND = Verdict(
    "clear",
    "groups, not round",
    "Clear groups, but not round ones: plain k-means cuts across them.",
)
WEAK = Verdict(
    "weak",
    "overlapping groups",
    "Overlapping groups: more than random data shows, but with no clean border.",
)
NONE = Verdict(
    "none",
    "no natural groups",
    "No natural groups: random data of this shape splits as well.",
)
TOO_FEW = Verdict(
    "none", "too few rows to tell", "Too few different rows to tell groups from chance."
)


def judge_table(
    preparation: Preparation,
    prepared: Prepared,
    k_max: int,
    seed: int,
    progress: Progress = SILENT,
    *,
    decorrelate: bool = False,
) -> Verdict:
    """With `decorrelate`, groups that show only once the columns are decorrelated count too.

    The adapted distance is never used: one fitted to make clusters would make noise look clustered.
    """
    rows = JudgedRows.drawn(preparation, prepared, seed)
    return judge_rows(rows, k_max, seed, progress, decorrelate=decorrelate)


@one_blas_thread()
def judge_rows(
    rows: JudgedRows,
    k_max: int,
    seed: int,
    progress: Progress = SILENT,
    *,
    decorrelate: bool = False,
) -> Verdict:
    progress.report("Comparing with random data")
    n = len(rows.points)
    if n < FEWEST_ROWS_TO_JUDGE or not np.ptp(rows.points, axis=0).any():
        return TOO_FEW
    ks = [k for k in _KS if k <= min(max(k_max, _MOST_K_UNASKED), n // _ROWS_A_CLUSTER)]
    rng = np.random.default_rng([seed, 2])

    def against_noise(view: Callable[[Floats], Floats]) -> Verdict:
        tables = (main_directions(t, progress) for t in rows.beside_references(seed, progress))
        return _against_noise(separation(view(table), ks, rng, progress) for table in tables)

    verdict = against_noise(np.asarray)
    if verdict is not CLEAR and decorrelate:
        other = against_noise(lambda table: table @ whitening(covariance(table)))
        verdict = verdict if other is NONE else other
    whole = rows.points[~rows.gaps.any(axis=1)]
    one_cluster = np.zeros(len(whole), int)
    if verdict is not CLEAR and find_misfit(whole, rows.columns, one_cluster, seed, progress):
        return NOT_ROUND
    return verdict


def _against_noise(separations: Iterator[Floats]) -> Verdict:
    """From the separation of the table, followed by those of its references."""
    own, *references = islice(separations, 1 + _FIRST_TABLES)
    thinner, tighter = _evidence(own, np.array(references))
    if _UNDECIDED[0] < thinner.max() < _UNDECIDED[1]:
        references += islice(separations, _MORE_TABLES)
        thinner, tighter = _evidence(own, np.array(references))
    # Heavy tails thin the borders too, but leave the clusters no tighter than the references'.
    real = thinner > np.where(tighter > _TIGHTER, _THINNER, _THINNER_ALONE)
    if (real & (own[0] <= _CLEAR_BORDER * np.mean(references, axis=0)[0])).any():
        return CLEAR
    return WEAK if real.any() else NONE


def _evidence(own: Floats, references: Floats) -> Floats:
    """Shape (2, ks): by how much the borders are thinner, and the clusters tighter."""
    borders, spreads = np.moveaxis(np.array([own, *references]), 1, 0)
    # On these scales the luck of a draw is about the same at any level.
    scores = np.stack([np.sqrt(borders + 0.002), np.log(spreads + 0.01)], axis=1)
    variances = scores[1:].var(axis=0, ddof=1)
    steadied = (variances + variances.mean(axis=1, keepdims=True)) / 2  # each is from few tables
    return (scores[1:].mean(axis=0) - scores[0]) / np.sqrt(steadied + _MISMATCH**2)
