"""Joins the rows of a neighbour graph into a tree, and finds the gaps in it.

The tree is built by average linkage on the graph, as in Paris (Bonald et al. 2018). A merge spans
a gap if its link is far weaker than the links inside both sides, which is the relative
interconnectivity of Chameleon (Karypis, Han and Kumar 1999).
"""

import math
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.methods.connected.graph import NeighbourGraph
from kmeans_core.numerics.ward_linkage import ward_linkage

# The scales at which gaps between groups are sought. Each is a number of neighbours, and how many
# times weaker than both sides a link across a gap must be. Fewer links vary more by chance. They
# were tuned together with the graph's kernel.
_SCALES = ((30, math.exp(2)), (20, math.exp(2.25)), (10, math.exp(2.5)))
# Above this many rows only the first scale is tried, since 30 neighbours no longer reach across a
# gap.
_FEW_ROWS = 1_000
# A floor added to each link's weight, since ratios between weaker links are mostly chance.
_WEAKEST_LINK = 0.1
# A branch with fewer rows than this, or a smaller share of them, counts as outliers and not as a
# cluster.
_SMALLEST_CLUSTER, _SMALLEST_SHARE = 12, 0.005
_BALANCED = 0.25  # the least ratio of sizes in a merge that counts as joining two halves


@dataclass(frozen=True)
class _Node:
    """A row, or the merge of two nodes."""

    size: int = 1
    children: tuple[int, ...] = ()  # the node's two children, the larger first
    link: float = 0.0  # the weight of the neighbour links between the node's two children
    strongest: float = 0.0  # the weight of the strongest join anywhere in this branch
    waist: float = 0.0  # the weight of the join between the branch's halves, ignoring stray rows

    @property
    def strength(self) -> float:
        """Return the typical weight of the links that splitting this branch would cut."""
        return math.sqrt((self.strongest + _WEAKEST_LINK) * (self.waist + _WEAKEST_LINK))


class GapTree:
    """The tree of n different points. Nodes 0 to n - 1 are the points, and the last is the root."""

    def __init__(
        self, points: Floats, graph: NeighbourGraph, gap: float, progress: Progress
    ) -> None:
        self.graph, self._gap = graph, gap
        self._n, self._nodes = len(points), [_Node()] * len(points)
        self._join_islands(points, self._join_linked(graph, progress), progress)
        self._smallest = max(_SMALLEST_CLUSTER, round(_SMALLEST_SHARE * self._n))

    def count_groups(self) -> int:
        """Return how many groups empty space separates, or 1 if it separates none."""
        return 1 + int(sum(self._forks(self._smallest).values()))

    def cut(self, k: int) -> Ints:
        """Return each point's cluster, or -1 for an outlier. `k` is at most the number of points.

        The tree is cut at empty space first, and then where its links are weakest for the groups'
        sizes.
        """
        smallest = self._smallest
        while len(forks := self._forks(smallest)) < k - 1:
            smallest //= 2
        tops = [len(self._nodes) - 1]
        for _ in range(k - 1):
            below = {fork: top for top in tops if (fork := self._first_fork(top, forks))}
            chosen = max(below, key=lambda fork: (forks[fork], self._height(fork), fork))
            tops.remove(below[chosen])
            tops += self._nodes[chosen].children
        return self._labels(tops)

    def _forks(self, smallest: int) -> dict[int, bool]:
        """Map each merge of two large branches to whether it, or one below, spans empty space."""
        forks, has_gap = {}, [False] * len(self._nodes)
        for at, node in enumerate(self._nodes[self._n :], self._n):
            sides = [self._nodes[child] for child in node.children]
            has_gap[at] = any(has_gap[child] for child in node.children)
            if sides[1].size >= smallest:
                weaker = min(side.strength for side in sides)
                has_gap[at] |= weaker > self._gap * (node.link + _WEAKEST_LINK)
                forks[at] = has_gap[at]
        return forks

    def _first_fork(self, at: int, forks: dict[int, bool]) -> int | None:
        """Return the highest fork of a branch, passing over merges that only add outliers."""
        while at not in forks:
            if at < self._n:
                return None
            at = self._nodes[at].children[0]
        return at

    def _height(self, at: int) -> float:
        node = self._nodes[at]
        pairs = math.prod(self._nodes[child].size for child in node.children)
        return pairs / node.link if node.link else math.inf

    def _labels(self, tops: list[int]) -> Ints:
        """Label each point with the index of the subtree in `tops` that holds it, or -1 if none."""
        labels = [-1] * len(self._nodes)
        for label, top in enumerate(tops):
            labels[top] = label
        for at in reversed(range(self._n, len(labels))):
            for child in self._nodes[at].children if labels[at] >= 0 else ():
                labels[child] = labels[at]
        return np.array(labels[: self._n])

    def _merge(self, one: int, other: int, link: float) -> int:
        """Add the node that joins two others, and return its number."""
        children = sorted((one, other), key=lambda at: -self._nodes[at].size)
        larger, smaller = (self._nodes[at] for at in children)
        waist = link if smaller.size >= _BALANCED * larger.size else max(link, larger.waist)
        strongest = max(link, larger.strongest, smaller.strongest)
        self._nodes.append(_Node(larger.size + smaller.size, (*children,), link, strongest, waist))
        return len(self._nodes) - 1

    def _join_linked(self, graph: NeighbourGraph, progress: Progress) -> list[int]:
        """Merge by the nearest-neighbour chain, and return the nodes that have no links left."""
        links: list[dict[int, float]] = [{} for _ in range(self._n)]
        for row, (ends, weights) in enumerate(zip(graph.neighbours, graph.weights, strict=True)):
            for end, weight in zip(ends.tolist(), weights.tolist(), strict=True):
                if end != row:
                    links[row][end] = links[end][row] = weight
        sizes, waiting = [1] * self._n, dict.fromkeys(range(self._n))
        islands: list[int] = []
        chain: list[int] = []
        while waiting:
            chain = chain or [next(reversed(waiting))]
            last = chain[-1]
            if not links[last]:
                islands.append(chain.pop())
                del waiting[last]
                continue
            means = {end: link / (sizes[last] * sizes[end]) for end, link in links[last].items()}
            closest = max(means, key=means.__getitem__)
            if len(chain) == 1 or means[closest] > means[chain[-2]]:
                chain.append(closest)
                continue
            progress.check()
            one, other = chain.pop(), chain.pop()
            new = self._merge(one, other, links[one][other])
            _pool_links(links, one, other)
            sizes.append(sizes[one] + sizes[other])
            del waiting[one], waiting[other]
            waiting[new] = None
        return islands

    def _join_islands(self, points: Floats, islands: list[int], progress: Progress) -> None:
        """Join the nodes that no link connects, by Ward's method on their means."""
        labels, tops = self._labels(islands), list(islands)
        means = np.array([points[labels == island].mean(axis=0) for island in range(len(tops))])
        for one, other in ward_linkage(means, np.bincount(labels).astype(float), progress).children:
            tops.append(self._merge(tops[one], tops[other], 0.0))


def gap_tree(points: Floats, progress: Progress) -> GapTree:
    """Return the points' merge tree, using the most neighbours at which groups still separate.

    If they never separate, the tree with the most neighbours is returned.
    """
    trees = []
    for count, gap in _SCALES if len(points) <= _FEW_ROWS else _SCALES[:1]:
        trees.append(GapTree(points, NeighbourGraph.of(points, count, progress), gap, progress))
        if trees[-1].count_groups() > 1:
            return trees[-1]
    return trees[0]


def _pool_links(links: list[dict[int, float]], one: int, other: int) -> None:
    """Append a node that takes over the links of two others."""
    new, pooled = len(links), links[one]
    for end, weight in links[other].items():
        pooled[end] = pooled.get(end, 0.0) + weight
    del pooled[one], pooled[other]
    for end, weight in pooled.items():
        links[end].pop(one, None)
        links[end].pop(other, None)
        links[end][new] = weight
    links.append(pooled)
