"""Plain rules for each cluster, from a small decision tree on the columns' own units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_core.arrays import Ints
from kmeans_core.insight.conditions import Condition, Feature
from kmeans_core.insight.sampling import sample_by_cluster
from kmeans_core.insight.tree import Branch, Grower
from kmeans_core.progress import SILENT, Progress

__all__ = ["Explanation", "Feature", "Node", "Rule", "explain"]


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    text: str
    matched: int
    hits: int
    coverage: float
    precision: float


@dataclass(frozen=True)
class Node:
    question: str | None
    yes: "Node | None"
    no: "Node | None"
    cluster: int
    rows: int
    purity: float


@dataclass(frozen=True)
class Explanation:
    tree: Node
    rules: tuple[tuple[Rule, ...], ...]
    accuracy: float


def explain(
    features: Sequence[Feature], labels: Ints, seed: int, progress: Progress = SILENT
) -> Explanation:
    sizes = np.bincount(labels + 1)[1:]
    rows, weights = sample_by_cluster(labels, 20_000, seed)
    root = Grower(list(features), rows, progress).grow(labels[rows], weights, 2 * len(sizes), 6)
    rules: list[list[Rule]] = [[] for _ in sizes]

    def describe(branch: Branch, rows: Ints) -> Node:
        tally = np.bincount(labels[rows])
        cluster, hits = int(tally.argmax()), int(tally.max())
        purity = hits / len(rows)
        if branch.question is None:
            text = " and ".join(condition.text for condition in branch.path)
            rules[cluster].append(
                Rule(branch.path, text, len(rows), hits, hits / int(sizes[cluster]), purity)
            )
            return Node(None, None, None, cluster, len(rows), purity)
        holds = branch.question.holds(rows)
        yes, no = map(describe, branch.children, (rows[holds], rows[~holds]))
        return Node(branch.question.text, yes, no, cluster, len(rows), purity)

    tree = describe(root, np.flatnonzero(labels >= 0))
    accuracy = sum(rule.hits for own in rules for rule in own) / tree.rows
    return Explanation(tree, tuple(map(tuple, rules)), accuracy)
