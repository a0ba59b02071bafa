"""Ties names and notes to rows, so that they follow a cluster and come back when it does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import assert_never

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.insight.agreement import CLEAR_MATCH
from kmeans_core.recipe.edits import Edit, LeaveOut, Merge, Renumber, Split, in_order
from kmeans_core.run.looks import Look
from kmeans_core.run.result import Result
from kmeans_core.run.segments.identity import Guide, match_clusters


@dataclass(frozen=True, eq=False)
class GivenName:
    """Holds a name or a note with the rows that its cluster had when the user gave it."""

    look: Look
    rows: Ints

    def cluster_in(self, labels: Ints, sizes: Sequence[int]) -> int | None:
        """Return the cluster that clearly consists of the named rows, or None if none does."""
        shared = np.bincount(labels[self.rows] + 1, minlength=len(sizes) + 1)[1:]
        jaccard = shared / np.maximum(len(self.rows) + np.asarray(sizes) - shared, 1)
        return int(jaccard.argmax()) if jaccard.max() >= CLEAR_MATCH else None


def record_names(given: Sequence[GivenName], result: Result) -> tuple[GivenName, ...]:
    """Return the user's names and notes for clusters, even for clusters that are gone for now."""
    looks = {i: look for i, look in enumerate(result.looks) if look.name or look.note}
    in_use = {(look.name, look.note) for look in looks.values()}
    absent, rows = [], {}
    for each in given:
        if (cluster := each.cluster_in(result.labels, result.sizes)) is not None:
            # Keep the rows that were first named, so that many small changes cannot carry a name
            # far away.
            rows[cluster] = each.rows
        elif (each.look.name, each.look.note) not in in_use:
            absent.append(each)
    present = (
        GivenName(look, rows[i] if i in rows else np.flatnonzero(result.labels == i))
        for i, look in looks.items()
    )
    return (*absent, *present)


def looks_after_rerun(
    result: Result, given: Sequence[GivenName], guide: Guide | None
) -> list[Look]:
    """Return a rerun's names and colours, taken from the earlier clusters whose rows match."""
    named = {each.cluster_in(result.labels, result.sizes): each.look for each in given}
    colors: dict[int, int | None] = {}
    if guide:
        shared, earlier = guide.on_shared_rows(result.labels), guide.result
        colors = {
            now: earlier.colors[then] for now, then in match_clusters(shared, guide.labels).items()
        }
        # With new rows, match names on the shared rows only, or a named cluster would look like
        # another, larger one.
        if guide.has_new_rows:
            in_use = {look.name for cluster, look in named.items() if cluster is not None}
            for now, then in match_clusters(shared, guide.labels, CLEAR_MATCH).items():
                if not (name := earlier.looks[then].name) or name not in in_use:
                    named.setdefault(now, earlier.looks[then])
    looks = [named.get(cluster, Look()) for cluster in range(result.k)]
    for cluster, look in enumerate(looks):
        if look.color not in colors.values():
            colors.setdefault(cluster, look.color)
    return [replace(look, color=colors.get(cluster)) for cluster, look in enumerate(looks)]


def with_newer_names(
    looks: Sequence[Look], result: Result, newer: Sequence[GivenName]
) -> list[Look]:
    """Return the clusters' names and notes, replaced by any of `newer` that matches a cluster."""
    updated = [*looks]
    for given in newer:
        cluster = given.cluster_in(result.labels, result.sizes)
        if cluster is not None and all(
            look.name != given.look.name or not look.name or i == cluster
            for i, look in enumerate(updated)
        ):
            updated[cluster] = replace(given.look, color=looks[cluster].color)
    return updated


def looks_after(edit: Edit, looks: Sequence[Look]) -> tuple[Look, ...]:
    """Return names, notes and colours after an edit. A merge keeps the first's, and all notes."""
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
        case _:
            assert_never(edit)
