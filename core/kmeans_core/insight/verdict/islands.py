"""Finds rough groups of any shape ("islands") by linking each row to its nearest neighbours."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.numerics.contingency import cross_table

# Two rows are linked if they have this many of their ten nearest neighbours in common. A stray row
# between two groups has fewer in common with either, and so does not join them up.
_SHARED = 6
# The number of rounds in which rows outside every group join the group of their neighbours.
_REACH = 8


def islands(neighbours: Ints) -> Iterator[Ints]:
    """Yield the rows' labels for ever fewer islands, down to two.

    `neighbours` holds each row's nearest rows. The first islands are the connected components of
    the shared-neighbour graph (Jarvis and Patrick 1973), without the tiny ones. A long group may be
    in several pieces there, so each later step joins the two islands with the most links.
    """
    parts = _connected_parts(neighbours)
    members = parts[:, None] == np.flatnonzero(np.bincount(parts) >= neighbours.shape[1])
    if members.shape[1] < 2:
        return
    placed, votes = members.any(axis=1, keepdims=True), members.astype(float)
    for _ in range(_REACH):
        votes = np.where(placed, members, votes[neighbours].mean(axis=1))
    labels = votes.argmax(axis=1)
    for k in range(members.shape[1], 1, -1):
        yield labels
        links = cross_table(labels[:, None], k, labels[neighbours], k)
        closeness = (links + links.T) / np.bincount(labels)
        np.fill_diagonal(closeness, -1)
        kept, joined = sorted(divmod(int(closeness.argmax()), k))
        labels = np.where(labels == joined, kept, labels - (labels > joined))


def _connected_parts(neighbours: Ints) -> Ints:
    """Return each row's component in the shared-neighbour graph, named by its lowest row number."""
    n = len(neighbours)
    is_near = np.zeros((n, n), bool)
    np.put_along_axis(is_near, neighbours, True, axis=1)
    in_common = is_near[np.arange(n)[:, None, None], neighbours[neighbours]].sum(axis=2)
    starts, places = np.nonzero(in_common >= _SHARED)
    ends, parts = neighbours[starts, places], np.arange(n)
    while (parts[starts] != parts[ends]).any():
        linked = parts[starts], parts[ends]
        np.minimum.at(parts, np.maximum(*linked), np.minimum(*linked))
        while (parts[parts] != parts).any():
            parts = parts[parts]
    return parts
