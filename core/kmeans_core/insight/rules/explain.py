"""Finds short rules for each cluster, from a small decision tree on the original columns.

The tree is grown on a sample, and then counted on all clustered rows. A rule is the path to a leaf,
less the conditions that it hardly needs, as in Quinlan (1987), "Generating production rules from
decision trees". The limits below were set by judgement, to keep rules short enough to read.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.rules.conditions import Condition, Feature, Limit
from kmeans_core.insight.rules.tree import Branch, Grower
from kmeans_core.numerics.blocks import blocks
from kmeans_core.numerics.contingency import cluster_sizes
from kmeans_core.numerics.sampling import sample_by_cluster

MOST_RULES = 3  # the most rules that describe one cluster
_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000
_MOST_LEAVES, _MOST_DEPTH = 64, 7
LEAST_PRECISION = 0.5
_WORTH_A_RULE = 0.04  # the gain in F1 score that another rule must bring
_ENOUGH_MERIT = 0.85  # below this F1 score, a tree is grown for that cluster alone
_SLIGHT = 0.02  # The gain in correctly placed rows, as a share, below which a condition is dropped.

Path = tuple[Condition, ...]


@dataclass(frozen=True)
class Rule:
    """Holds conditions that together pick out a cluster, and how well they do.

    The rules of one cluster may overlap. Rows without a cluster are never counted.
    """

    conditions: Path
    matched: int  # the number of rows that meet all conditions
    hits: int  # the number of matching rows that are in the cluster
    coverage: float  # the share of the cluster's rows that match the rule
    precision: float  # the share of the matching rows that are in the cluster

    @property
    def text(self) -> str:
        return " and ".join(condition.text for condition in self.conditions)


@dataclass(frozen=True)
class RuleNode:
    """Holds one node of the decision tree. A leaf has no question.

    A row with a gap answers no, unless the question itself mentions missing values.
    """

    question: Condition | None
    yes: "RuleNode | None"
    no: "RuleNode | None"
    cluster: int  # the commonest cluster among the node's rows
    rows: int
    purity: float  # the weighted share of the node's rows that are in `cluster`
    mass: float  # the rows' summed weights, or their number if unweighted

    @property
    def hits(self) -> float:
        """Return the total weight of the rows that this subtree puts in their own cluster."""
        if self.yes is None or self.no is None:
            return self.mass * self.purity
        return self.yes.hits + self.no.hits


@dataclass(frozen=True)
class Explanation:
    """Holds the decision tree for all clusters, and each cluster's rules."""

    tree: RuleNode
    rules: tuple[tuple[Rule, ...], ...]  # each cluster's rules, the widest first

    @property
    def accuracy(self) -> float:
        """Return the share of rows that the tree puts in their own cluster."""
        return self.tree.hits / self.tree.mass


def explain(
    features: Sequence[Feature],
    labels: Ints,
    seed: int,
    progress: Progress = SILENT,
    row_weights: Floats | None = None,
) -> Explanation:
    """Return a decision tree and short rules that reproduce the clusters from `features`.

    `labels` has the cluster of each row of the table, or -1 for a row left out.
    """
    progress.report("Finding rules")
    sizes = cluster_sizes(labels)
    rows, weights = sample_by_cluster(labels, min(_MOST_ROWS, _MOST_CELLS // len(features)), seed)
    own = labels[rows]
    if row_weights is not None:  # keep weights above 0, so that no share divides by zero
        weights = weights * np.maximum(row_weights[rows] / row_weights[rows].mean(), 1e-6)
    grower = Grower(features, rows, own, progress)
    # Weight each cluster by the square root of its size, so that small clusters get a leaf too.
    votes = weights / np.sqrt(sizes[own])
    root = grower.grow(own, votes, min(2 * len(sizes) + 2, _MOST_LEAVES), _MOST_DEPTH)
    tallies: dict[int, Floats] = defaultdict(lambda: np.zeros((2, len(sizes))))
    for block in blocks(len(labels), 1, progress):
        _tally(root, block.start + np.flatnonzero(labels[block] >= 0), labels, row_weights, tallies)
    tree = _pruned(root, tallies, tallies[id(root)][1])

    rules = []
    for cluster in range(len(sizes)):
        progress.check()
        finder = _RuleFinder(rows, own == cluster, weights)
        paths, merit = finder.choose(root)
        if merit < _ENOUGH_MERIT:
            apart = grower.grow(finder.inside.astype(np.intp), weights, 6, 4)
            paths, _ = max((paths, merit), finder.choose(apart), key=lambda pair: pair[1])
        counted = [counted_rule(path, cluster, labels, row_weights, progress) for path in paths]
        rules.append(tuple(sorted(counted, key=lambda rule: -rule.hits)))
    return Explanation(tree, tuple(rules))


def _tally(
    branch: Branch, rows: Ints, labels: Ints, weights: Floats | None, tallies: dict[int, Floats]
) -> None:
    """Add these rows to the cluster counts of every branch that they reach, keyed by its `id`."""
    tallies[id(branch)] += _counts_and_masses(rows, labels, weights, tallies[id(branch)].shape[1])
    if branch.question is not None:
        holds = branch.question.holds(rows)
        for child, side in zip(branch.children, (holds, ~holds), strict=True):
            _tally(child, rows[side], labels, weights, tallies)


def _pruned(branch: Branch, tallies: dict[int, Floats], sizes: Floats) -> RuleNode:
    """Return the branch as a counted tree, without final splits that barely improve it."""
    leaf = _leaf(tallies[id(branch)])
    if branch.question is None:
        return leaf
    yes, no = (_pruned(child, tallies, sizes) for child in branch.children)
    node = replace(leaf, question=branch.question, yes=yes, no=no)
    slight = node.hits - leaf.hits <= _SLIGHT * min(sizes[yes.cluster], sizes[no.cluster])
    return leaf if slight and yes.question is None and no.question is None else node


def counted_leaf(labels: Ints, weights: Floats | None = None) -> RuleNode:
    """Return the leaf that holds the rows with these labels and weights."""
    return _leaf(_counts_and_masses(np.arange(len(labels)), labels, weights))


def _counts_and_masses(rows: Ints, labels: Ints, weights: Floats | None, k: int = 0) -> Floats:
    """Return shape (2, k): how many of the rows each cluster has, and their summed weights."""
    counts = np.bincount(labels[rows], minlength=k)
    masses = counts if weights is None else np.bincount(labels[rows], weights[rows], k)
    return np.array([counts, masses], float)


def _leaf(tally: Floats) -> RuleNode:
    counts, masses = tally
    votes = masses if masses.any() else counts  # use the counts if all weights are 0
    purity = float(votes.max() / votes.sum())
    return RuleNode(
        None, None, None, int(votes.argmax()), int(counts.sum()), purity, float(masses.sum())
    )


@dataclass(frozen=True, eq=False)
class _RuleFinder:
    """Turns a tree's branches into short rules for one cluster, judged on the sampled rows."""

    rows: Ints
    inside: Mask
    weights: Floats

    def choose(self, root: Branch) -> tuple[list[Path], float]:
        """Return the few rules that together describe the cluster best, and their F1 score."""
        paths = {
            path: self._holds(path) for path in map(self._shortened, self._precise_paths(root))
        }
        chosen: list[Path] = []
        matched, merit = np.zeros_like(self.inside), 0.0
        while paths and len(chosen) < MOST_RULES:
            merits = {path: self._merit(matched | holds) for path, holds in paths.items()}
            best = max(merits, key=merits.__getitem__)
            if merits[best] < merit + _WORTH_A_RULE:
                break
            chosen.append(best)
            matched, merit = matched | paths[best], merits[best]
        return chosen, merit

    def _merit(self, matched: Mask) -> float:
        """Return the F1 score of the matched rows: the harmonic mean of coverage and precision."""
        hits, size = self.weights[matched & self.inside].sum(), self.weights[self.inside].sum()
        return float(2 * hits / (self.weights[matched].sum() + size))

    def _precise_paths(self, root: Branch) -> list[Path]:
        paths = (leaf.path for leaf in root.leaves() if self.inside[leaf.members].any())
        return [path for path in paths if path and self._precision(path) > LEAST_PRECISION]

    def _shortened(self, path: Path) -> Path:
        """Drop the conditions that add little precision, and group the rest by column."""
        least = max(self._precision(path) - _SLIGHT, LEAST_PRECISION)
        while len(path) > 1:
            shorter = max((path[:i] + path[i + 1 :] for i in range(len(path))), key=self._precision)
            if self._precision(shorter) < least:
                break
            path = shorter
        features = [condition.feature for condition in path]

        def place(condition: Condition) -> tuple[int, bool]:
            is_upper_limit = isinstance(condition, Limit) and not condition.above
            return features.index(condition.feature), is_upper_limit

        return tuple(sorted(path, key=place))

    def _holds(self, path: Path) -> Mask:
        return _all_hold(path, self.rows)

    def _precision(self, path: Path) -> float:
        matched = self.weights * self._holds(path)
        return float(matched[self.inside].sum() / matched.sum())


def _all_hold(path: Path, rows: Ints | slice) -> Mask:
    return np.logical_and.reduce([condition.holds(rows) for condition in path])


def counted_rule(
    path: Path, cluster: int, labels: Ints, weights: Floats | None, progress: Progress = SILENT
) -> Rule:
    """Return the rule for a path of the tree, with its counts, weighted coverage and precision."""
    counts, masses = np.zeros(3, int), np.zeros(3)
    for rows in blocks(len(labels), 1, progress):
        holds, inside = _all_hold(path, rows), labels[rows] == cluster
        chosen = holds & (labels[rows] >= 0), holds & inside, inside
        counts += [np.count_nonzero(mask) for mask in chosen]
        if weights is not None:
            masses += [weights[rows] @ mask for mask in chosen]
    matched, hits, size = (counts if weights is None else masses).tolist()
    return Rule(path, int(counts[0]), int(counts[1]), hits / (size or 1), hits / (matched or 1))
