"""Tests whether a table has groups, by comparing it with random reference tables that have none.

The test follows the gap statistic (Tibshirani, Walther and Hastie 2001), but chiefly counts the
rows near the clusters' borders. Going by the variance inside the clusters alone, as that statistic
does, would find groups in any flat or curved cloud.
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
_ROWS_A_CLUSTER = 6  # a k is tried only if the sample has this many rows for each cluster
# The numbers of clusters that are tried; one near the true number is enough to show groups.
_KS = (2, 3, 4, 5, 7, 10, 14, 20, 30)
_MOST_K_UNASKED = 10  # higher k are tried only if the user's "Try up to" is higher
# Six reference tables without groups are drawn first. Ten more follow if the evidence lies in the
# undecided range.
_FIRST_TABLES, _MORE_TABLES, _UNDECIDED = 6, 10, (1.5, 8.0)

# A table has groups if its borders hold fewer rows ("thinner") and its clusters less variance
# ("tighter") than the reference tables', by these numbers of standard deviations. Much thinner
# borders suffice alone. Set on tests/benchmarks/verdict_noise.py for under 2% of false alarms.
_THINNER, _TIGHTER, _THINNER_ALONE = 2.8, 1.0, 4.5
# The least standard deviation assumed among the reference tables' scores, since none copies the
# real table exactly.
_MISMATCH = 0.011
# Groups are called clear if their borders hold at most this share of the references' border rows.
# Round groups whose centres are 4 standard deviations apart just reach it.
_CLEAR_BORDER = 0.68


@dataclass(frozen=True)
class Verdict:
    """Whether the rows have natural groups: as a level, in a few words, and in a sentence."""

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
    """Return whether the prepared rows have natural groups, judged on a sample.

    With `decorrelate`, groups that show only once the columns are decorrelated count too. The
    adapted distance is never used, since fitting it to clusters would make noise look clustered.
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
    """Return whether rows that are already sampled have natural groups. See `judge_table`."""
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
    """Return the verdict, given `separation` of the real table and then of each reference table."""
    own, *references = islice(separations, 1 + _FIRST_TABLES)
    thinner, tighter = _evidence(own, np.array(references))
    if _UNDECIDED[0] < thinner.max() < _UNDECIDED[1]:
        references += islice(separations, _MORE_TABLES)
        thinner, tighter = _evidence(own, np.array(references))
    # Require tighter clusters as well as emptier borders, since long tails alone also leave few
    # rows near the borders.
    real = thinner > np.where(tighter > _TIGHTER, _THINNER, _THINNER_ALONE)
    if (real & (own[0] <= _CLEAR_BORDER * np.mean(references, axis=0)[0])).any():
        return CLEAR
    return WEAK if real.any() else NONE


def _evidence(own: Floats, references: Floats) -> Floats:
    """Return how many standard deviations the table lies below its references, in shape (2, ks).

    The first line is for the share of rows near a border, the second for the variance in clusters.
    """
    borders, spreads = np.moveaxis(np.array([own, *references]), 1, 0)
    # Take the root and the log of the scores, so that their random scatter is about equal for small
    # and large values.
    scores = np.stack([np.sqrt(borders + 0.002), np.log(spreads + 0.01)], axis=1)
    variances = scores[1:].var(axis=0, ddof=1)
    # Average each k's variance with the mean over all k, since one from so few reference tables is
    # unreliable.
    steadied = (variances + variances.mean(axis=1, keepdims=True)) / 2
    return (scores[1:].mean(axis=0) - scores[0]) / np.sqrt(steadied + _MISMATCH**2)
