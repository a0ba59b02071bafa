"""Tests whether clusters found in some rows come back in the others.

This is the replication analysis of McIntyre and Blashfield (1980). The discovery rows are fitted,
and the other rows are placed in those clusters. The other rows are then fitted by themselves, and
their two labellings are compared. Each fit learns its scaling from its own rows alone.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names, plural
from kmeans_core.insight.agreement import CLEAR_MATCH, Overlap, overlap
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.run.auto.sample_table import part_of
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.findings import Findings
from kmeans_core.run.lock import fit_settings
from kmeans_core.run.model import Model
from kmeans_core.run.result import Result
from kmeans_core.tables.column_names import find_column


@dataclass(frozen=True)
class Discovery:
    """Says which rows are fitted first: those with a value in a column, or else a random half."""

    column: str | None = None
    value: str = ""

    @classmethod
    def typed(cls, words: str) -> Self:
        """Read "COLUMN=VALUE", or "half" for a random half."""
        column, sign, value = words.partition("=")
        if not sign and words != "half":
            raise UserError(f'"{words}" does not say which rows to fit. Write it as in Year=2020.')
        return cls(column.strip(), value) if sign else cls()

    @property
    def words(self) -> str:
        return "a random half" if self.column is None else f"{self.column} = {self.value}"


@dataclass(frozen=True, eq=False)
class Replication:
    """Holds how well the clusters came back. They have the numbers of the result's clusters."""

    discovery: Discovery
    # Each table row's cluster, or -1, in three labellings: the discovery rows by their own fit, the
    # other rows as placed in that fit's clusters, and the other rows by their own fit.
    labels: tuple[Ints, Ints, Ints]
    shares: Floats  # each cluster's weighted share in those three labellings; shape (3, k)
    rows: tuple[int, int]  # the number of discovery rows, and of other rows
    agreement: float  # the adjusted Rand index between the other rows' two labellings
    kappa: float  # Cohen's (1960) κ between the other rows' two labellings, with clusters matched
    jaccard: Floats  # each cluster's Jaccard overlap between the other rows' two labellings
    likeness: float  # the adjusted Rand index between the discovery fit and the result itself

    @property
    def replicated(self) -> list[int]:
        """Return the clusters, counted from 0, that have a clear match in the second fit."""
        return np.flatnonzero(self.jaccard >= CLEAR_MATCH).tolist()


@memoize
def replicate(findings: Findings, discovery: Discovery, progress: Progress = SILENT) -> Replication:
    """Fit the discovery rows and the others apart, with the result's settings and its k.

    Merges, splits and moves by hand are not repeated.
    """
    result = findings.result
    if result.k < 2:
        raise UserError("One cluster always comes back. Choose two or more.")
    discovery, first, rest = _divided(result, discovery)
    model = _fit(result, first, discovery.words, progress)
    own = _fit(result, rest, "the other rows", progress)
    found, placed = (_placed(result, model, rows, progress) for rows in (first, rest))
    refitted, weights = _placed(result, own, rest, progress), result.groups.weights
    with_result = overlap(found, model.k, result.labels, result.k, weights)
    both = overlap(refitted, own.k, placed, model.k, weights)
    if not both.counts.any():
        raise UserError(
            f"None of the other rows can be placed in the clusters of {discovery.words}."
        )

    def renumbered(labels: Ints, k: int, *matches: dict[int, int]) -> Ints:
        numbers = [*range(k), -1]
        for each in matches:
            numbers = [each.get(number, -1) for number in numbers]
        return np.array(numbers)[labels]

    labels = (
        renumbered(found, model.k, with_result.matches),
        renumbered(placed, model.k, with_result.matches),
        renumbered(refitted, own.k, both.matches, with_result.matches),
    )
    jaccard = np.zeros(result.k)
    for again, cluster in both.matches.items():
        if cluster in with_result.matches:
            jaccard[with_result.matches[cluster]] = both.jaccard[again, cluster]
    shares = np.array([Groups(each, result.k, weights).shares[:-1] for each in labels])
    return Replication(
        discovery, labels, shares, (len(first), len(rest)), both.agreement, _kappa(both), jaccard,
        with_result.agreement,
    )  # fmt: skip


def _divided(result: Result, discovery: Discovery) -> tuple[Discovery, Ints, Ints]:
    """Split the clustered rows into discovery and test sets. Return the rule and both sets."""
    rows = result.prepared.rows
    if discovery.column is None:
        is_first = np.random.default_rng(result.recipe.seed).permutation(len(rows)) % 2 == 0
        return discovery, rows[is_first], rows[~is_first]
    name = find_column(result.table, discovery.column)
    if name in result.model.preparation.spans:
        raise UserError(f"The clusters were made from {name}. Divide the rows by another column.")
    codes, levels = result.table.column(name).categories()
    held = [levels[code] for code in np.unique(codes[rows]) if code >= 0]
    typed = discovery.value.strip()
    alike = [typed] if typed in held else [v for v in held if v.casefold() == typed.casefold()]
    if not alike:
        has = f" They have {join_names(held, 6, 'or')}." if held else ""
        raise UserError(f'No clustered row has "{typed}" in {name}.{has}')
    is_first = codes[rows] == levels.index(alike[0])
    if is_first.all():
        raise UserError(
            f"Every clustered row has {alike[0]} in {name}, so none is left to test on. Remove "
            "the filter on it: a replication divides the rows itself."
        )
    return Discovery(name, alike[0]), rows[is_first], rows[~is_first]


def _fit(result: Result, rows: Ints, which: str, progress: Progress) -> Model:
    progress.report("Replicating the clusters")
    recipe = replace(fit_settings(result.recipe), k=result.k, excluded_rows=())
    try:
        clusterer = Clusterer(part_of(result.table, recipe, rows), recipe, progress)
        return clusterer.before_edits(recipe, progress)[1]
    except UserError as error:
        count = plural(len(rows), "row")
        raise UserError(f"The fit on {which} ({count}) failed. {error}") from None


def _placed(result: Result, model: Model, rows: Ints, progress: Progress) -> Ints:
    """Return the model's cluster for each of these rows of the table, and -1 for all others."""
    table = part_of(result.table, result.recipe, rows)
    labels = np.full(result.table.n_rows, -1)
    if len((prepared := model.preparation.apply(table, None, progress)).rows):
        prepared, assignment = model.place(prepared, progress)
        labels[rows[prepared.rows]] = assignment.labels
    return labels


def _kappa(both: Overlap) -> float:
    shares = both.masses / both.masses.sum()
    chance = sum(shares[i].sum() * shares[:, j].sum() for i, j in both.matches.items())
    return float(1 - both.moved_share / (1 - chance)) if chance < 1 else 0.0
