"""Ties names and notes to rows, so that they follow a cluster and come back when it does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.insight.agreement import CLEAR_MATCH
from kmeans_core.recipe.edits import Edit, LeaveOut, Merge, Renumber, Split, in_order
from kmeans_core.run.looks import Look
from kmeans_core.run.result import Result
from kmeans_core.run.segments.identity import match_clusters


@dataclass(frozen=True, eq=False)
class GivenName:
    look: Look
    rows: Ints  # of the cluster when it was named

    def cluster_in(self, labels: Ints, sizes: Sequence[int]) -> int | None:
        """The cluster that clearly is the named group again, if one is."""
        shared = np.bincount(labels[self.rows] + 1, minlength=len(sizes) + 1)[1:]
        jaccard = shared / np.maximum(len(self.rows) + np.asarray(sizes) - shared, 1)
        return int(jaccard.argmax()) if jaccard.max() >= CLEAR_MATCH else None


def remembered(given: Sequence[GivenName], result: Result) -> tuple[GivenName, ...]:
    """`given`, brought up to date with the looks of `result`. Those of absent clusters stay."""
    looks = {i: look for i, look in enumerate(result.looks) if look.name or look.note}
    in_use = {(look.name, look.note) for look in looks.values()}
    absent, rows = [], {}
    for each in given:
        if (cluster := each.cluster_in(result.labels, result.sizes)) is not None:
            rows[cluster] = each.rows  # so that many small changes cannot carry a name far away
        elif (each.look.name, each.look.note) not in in_use:
            absent.append(each)
    present = (
        GivenName(look, rows[i] if i in rows else np.flatnonzero(result.labels == i))
        for i, look in looks.items()
    )
    return (*absent, *present)


def followed(result: Result, given: Sequence[GivenName], earlier: Result | None) -> list[Look]:
    """A rerun's looks: the names that fit, and the colours of the counterparts in `earlier`."""
    pairs = match_clusters(result.labels, earlier.labels).items() if earlier else ()
    colors: dict[int, int | None] = {now: earlier.colors[then] for now, then in pairs if earlier}
    named = {each.cluster_in(result.labels, result.sizes): each.look for each in given}
    looks = [named.get(cluster, Look()) for cluster in range(result.k)]
    for cluster, look in enumerate(looks):
        if look.color not in colors.values():
            colors.setdefault(cluster, look.color)
    return [replace(look, color=colors.get(cluster)) for cluster, look in enumerate(looks)]


def looks_after(edit: Edit, looks: Sequence[Look]) -> tuple[Look, ...]:
    """A merged cluster has the look of the first that the edit names, and the notes of all."""
    others = [look for number, look in enumerate(looks) if number not in edit.clusters]
    match edit:
        case Merge():
            own = [looks[number] for number in edit.clusters]
            name = next((look.name for look in own if look.name), "")
            note = "\n".join(dict.fromkeys(look.note for look in own if look.note))
            others.insert(min(edit.clusters), Look(name, note, own[0].color))
            return tuple(others)
        case LeaveOut():
            return tuple(others)
        case Renumber():
            return tuple(looks[number] for number in in_order(edit.clusters, len(looks)))
        case Split():
            return (*looks, Look())
