"""Groups of any shape, sketched from the links between neighbouring rows."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.numerics.contingency import cross_table

_SHARED = 6  # of ten neighbours; a row that only bridges two groups shares fewer with either
_REACH = 8  # links, over which a loose row takes the island of its neighbours


def islands(neighbours: Ints) -> Iterator[Ints]:
    """Labels for ever fewer islands, down to two. Each step joins the two most closely linked.

    The first are the parts of the shared-neighbour graph (Jarvis and Patrick 1973) that hold at
    least a neighbourhood of rows. A long group can be in several pieces there.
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
    """For each row, the lowest row number that it reaches through links with shared neighbours."""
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
