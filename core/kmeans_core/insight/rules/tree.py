"""Grows a small decision tree whose limits are round numbers.

It is CART with the Gini impurity (Breiman, Friedman, Olshen and Stone 1984, "Classification and
Regression Trees"), grown best first, with the splits searched on histograms. It departs from CART
in moving each limit to a round number, and in naming only a few levels in one question.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.insight.rules.conditions import Condition, Feature, Limit, OneOf, roundest_between
from kmeans_core.numerics.contingency import cross_table

_BINS, _MOST_FEATURES = 256, 60
_MOST_LEVELS_NAMED = 4
_ROUNDING_LOSS = 0.01  # the share of a split's gain that may be given up for a rounder limit
_LEAST_GAIN = 0.03  # the gain that a split needs, as a share of the smallest cluster's weight


@dataclass(eq=False)
class Branch:
    """Holds one node of a growing tree. It is a leaf until `question` is set."""

    members: Ints  # the indices of the sample's rows that reach this branch
    path: tuple[Condition, ...] = ()
    question: Condition | None = None
    children: "tuple[Branch, ...]" = ()  # the branches for yes and for no

    def leaves(self) -> "list[Branch]":
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


@dataclass(frozen=True)
class _Split:
    gain: float
    yes: Condition
    no: Condition


class Grower:
    """Grows decision trees on a sample, whose features it bins once for all trees."""

    def __init__(
        self, features: Sequence[Feature], rows: Ints, labels: Ints, progress: Progress
    ) -> None:
        """Bin the features, and keep those that best predict `labels` on their own."""
        self._rows, self._progress = rows, progress
        votes, scored = 1 / np.bincount(labels)[labels], []
        for feature in features:
            progress.check()
            values = feature.values[rows]
            bins = _binned(values) if feature.levels is None else values.astype(np.intp) + 1
            scored.append((_best_gain(feature, _tally(bins, labels, votes)), feature, bins))
        scored.sort(key=lambda entry: -entry[0])
        # Bin 0 holds missing values.
        self._binned = [entry[1:] for entry in scored[:_MOST_FEATURES]]

    def grow(self, labels: Ints, weights: Floats, most_leaves: int, most_depth: int) -> Branch:
        """Grow a tree best first: always split the leaf whose split gains most."""
        root = Branch(np.arange(len(labels)))
        least = _LEAST_GAIN * np.bincount(labels, weights)[np.unique(labels)].min()
        waiting = {root: self._best_split(root.members, labels, weights)}
        for _ in range(most_leaves - 1):
            ready = [
                (split, leaf) for leaf, split in waiting.items() if split and split.gain > least
            ]
            if not ready:
                break
            split, leaf = max(ready, key=lambda pair: pair[0].gain)
            del waiting[leaf]
            yes = split.yes.holds(self._rows[leaf.members])
            leaf.question = split.yes
            leaf.children = (
                Branch(leaf.members[yes], (*leaf.path, split.yes)),
                Branch(leaf.members[~yes], (*leaf.path, split.no)),
            )
            for child in leaf.children:
                if len(child.path) < most_depth:
                    waiting[child] = self._best_split(child.members, labels, weights)
        return root

    def _best_split(self, members: Ints, labels: Ints, weights: Floats) -> _Split | None:
        labels, weights = np.unique(labels[members], return_inverse=True)[1], weights[members]
        if not labels.any():
            return None
        best_gain, best = 1e-9 * weights.sum(), None  # a smaller gain is rounding error
        for feature, all_bins in self._binned:
            self._progress.check()
            bins = all_bins[members]
            tally = _tally(bins, labels, weights)
            if (gain := _best_gain(feature, tally)) > best_gain:
                best_gain, best = gain, (feature, bins, tally)
        if best is None:
            return None
        feature, bins, tally = best
        if feature.levels is not None:
            return _split_levels(feature, tally)
        values = feature.values[self._rows[members]]
        bins = _finer(bins, values, around=int(_limit_gains(tally).max(axis=0).argmax()))
        return _split_numbers(feature, values, bins, _tally(bins, labels, weights))


def _binned(values: Floats) -> Ints:
    """Return each value's bin, from 1, or 0 if missing. Edges lie at quantiles and wide jumps."""
    known = np.sort(values[~np.isnan(values)])
    edges = np.unique(known)
    if len(edges) > _BINS:
        by_gap = edges[np.argsort(np.diff(edges))[-_BINS // 4 :]]
        edges = np.union1d(known[:: len(known) // _BINS + 1], by_gap)
    return np.where(np.isnan(values), 0, np.searchsorted(edges, values) + 1)


def _finer(bins: Ints, values: Floats, around: int) -> Ints:
    """Return the bins with those near `around` split into one bin for each distinct value."""
    near = (np.abs(bins - around) <= 2) & (bins > 0)
    keys = bins * len(bins)
    keys[near] += np.unique(values[near], return_inverse=True)[1]
    return np.searchsorted(np.union1d(keys, [0]), keys)


def _tally(bins: Ints, labels: Ints, weights: Floats) -> Floats:
    """Return the summed weights in each bin and cluster, with shape (bins, clusters)."""
    return cross_table(bins, bins.max() + 1, labels, labels.max() + 1, weights)


def _best_gain(feature: Feature, tally: Floats) -> float:
    return float((_limit_gains(tally) if feature.levels is None else _level_gains(tally)[0]).max())


def _gains(chosen: Floats, total: Floats) -> Floats:
    """Return the fall in Gini impurity for each candidate split, from its counts by cluster."""

    def purity(tally: Floats) -> Floats:
        return (tally**2).sum(axis=-1) / np.maximum(tally.sum(axis=-1), 1e-9 * total.sum())

    return purity(chosen) + purity(total - chosen) - purity(total)


def _limit_gains(tally: Floats) -> Floats:
    """Return the gain of a split after each bin, with shape (2, bins).

    The first row sends missing values to the lower side, and the second to the upper side.
    """
    below = tally.cumsum(axis=0)
    gains = _gains(np.stack([below, below - tally[0]]), below[-1])
    gains[:, ~tally.any(axis=1)] = 0
    gains[:, [0, -1]] = 0  # a split needs numbers on both of its sides
    return gains


def _split_numbers(feature: Feature, values: Floats, bins: Ints, tally: Floats) -> _Split | None:
    gains = _limit_gains(tally)
    side, best = np.unravel_index(gains.argmax(), gains.shape)
    gain = float(gains[side, best])
    filled = np.flatnonzero(tally[1:].any(axis=1)) + 1
    worse = filled[gains[side, filled] < (1 - _ROUNDING_LOSS) * gain]
    first = filled[filled > worse[worse < best].max(initial=0)][0]
    beyond = worse[worse > best][0]
    low, high = float(values[bins == first].max()), float(values[bins == beyond].min())
    value = roundest_between(low, high, feature.is_date, feature.is_duration)
    if value is None:
        return None
    # Phrase the question so that a row with a missing value answers no.
    yes = Limit(feature, value, above=bool(side == 0))
    return _Split(gain, yes, yes.opposite(has_gaps=bool(tally[0].any())))


def _level_gains(tally: Floats) -> tuple[Floats, Ints]:
    """Return the gain from splitting off each cluster's most typical levels, and those levels."""
    sizes = tally.sum(axis=1, keepdims=True)
    # Add 1% of all rows to each level's size, so that a rare level does not rank first by chance.
    order = np.argsort(-tally / (sizes + 0.01 * sizes.sum()), axis=0)[:_MOST_LEVELS_NAMED]
    return _gains(tally[order].cumsum(axis=0), tally.sum(axis=0)), order


def _split_levels(feature: Feature, tally: Floats) -> _Split:
    gains, order = _level_gains(tally)
    last, cluster = np.argwhere(gains >= (1 - _ROUNDING_LOSS) * gains.max())[0]
    present = set((np.flatnonzero(tally.any(axis=1)) - 1).tolist())
    named = present & set((order[: last + 1, cluster] - 1).tolist())
    named, others = sorted([named, present - named], key=len)
    yes = OneOf(feature, tuple(sorted(named)), inside=True)
    # Name the other levels if there are no more of them, since "is M" reads better than "is not F".
    no_codes = others if len(others) == len(named) else named
    no = OneOf(feature, tuple(sorted(no_codes)), inside=no_codes is others)
    return _Split(float(gains.max()), yes, no)
