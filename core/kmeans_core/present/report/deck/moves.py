"""Builds the slide on changes since an earlier file: who changed segment, or else the sizes."""

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.wording import percent
from kmeans_core.insight.moves import ABSENT, NO_CLUSTER, Moves
from kmeans_core.present.report.deck.overview import listed, name_of, segments, share_measure
from kmeans_core.present.report.deck.slides import (
    Bars,
    Flow,
    Point,
    Segment,
    Slide,
    quoted,
)
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.report.earlier import counterpart, earlier_names, shared_counts
from kmeans_core.run.new_data.changes import Changes
from kmeans_core.store.privacy.people import FEWEST_PEOPLE

_MOST_MOVES_NAMED = 3
_MOST_NODES = 12  # The most segments named on each side of the flow chart. The rest share one bar.


def what_changed(shown: Disclosure) -> Slide:
    changes = shown.changes
    if changes.moves and changes.moves.in_both:
        return _who_moved(shown, changes, changes.moves)
    return _shares(shown, changes)


def movement(changes: Changes, moves: Moves, noun: str) -> Point:
    """Return how many rows changed segment, are new and are gone."""
    masses = changes.masses(moves)[:ABSENT, :ABSENT]
    share = masses[~moves.stays[:ABSENT, :ABSENT]].sum() / (masses.sum() or 1)
    others = (f" {n:,} {verb}." for n, verb in ((moves.new, "joined"), (moves.gone, "left")) if n)
    return Point(
        f"{percent(share)} changed segment{', by weight' * bool(changes.weights)}",
        f"That is {moves.moved:,} of the {moves.in_both:,} {noun} in both periods."
        + "".join(others),
    )


def _who_moved(shown: Disclosure, changes: Changes, moves: Moves) -> Slide:
    noun, names = shown.summary.noun, earlier_names(changes, shown.result.names)
    counts = shared_counts(changes, moves)
    moved = np.where(moves.stays, 0, counts)[:ABSENT, :ABSENT]
    largest = [
        (int(moved[start, end]), quoted(names[start]), name_of(shown.summary, end))
        for start, end in zip(*np.unravel_index(np.argsort(-moved, None), moved.shape), strict=True)
        if moved[start, end]
    ][:_MOST_MOVES_NAMED]
    if largest:
        title = "The largest move: {:,} {noun} went from {} to {}".format(*largest[0], noun=noun)
    else:
        title = f"{'Hardly any' if moves.moved else 'No'} {noun} changed segment"
    points = [movement(changes, moves, noun)]
    points += [Point(f"{rows:,} moved", f"from {a} to {b}") for rows, a, b in largest[1:]]
    earlier = [Segment(name, counterpart(changes, i)) for i, name in enumerate(names)]
    present = segments(shown.summary, range(shown.result.k))
    before, starts = _nodes(earlier, moves.counts.sum(axis=1), "New")
    now, ends = _nodes(present, moves.counts.sum(axis=0), "Gone")
    bands: dict[tuple[int, int, bool], int] = {}
    is_move = np.pad(moved > 0, (0, 2))
    for start, end in np.argwhere(counts).tolist():
        key = starts[start], ends[end], bool(is_move[start, end])
        bands[key] = bands.get(key, 0) + int(counts[start, end])
    flow = Flow(before, now, [(a, b, rows, move) for (a, b, move), rows in sorted(bands.items())])
    footnote = (
        f"A band's width is its number of {noun}, and strong bands changed segment. Those of "
        f"under {FEWEST_PEOPLE} are not drawn. {_fit(changes)}"
    )
    return Slide(title, flow, points, footnote)


def _nodes(
    named: list[Segment], sizes: Ints, absent: str
) -> tuple[list[tuple[Segment, int]], dict[int, int]]:
    """Return the bars on one side of a flow diagram, and the index of each cluster's bar."""
    largest = np.argsort(-sizes[:ABSENT], kind="stable")
    kept, others = sorted(largest[:_MOST_NODES]), largest[_MOST_NODES:].tolist()
    groups = [
        *((named[cluster], [int(cluster)]) for cluster in kept),
        (Segment("Other segments"), others),
        (Segment("No segment"), [len(sizes) + NO_CLUSTER]),
        (Segment(absent), [len(sizes) + ABSENT]),
    ]
    filled = [(segment, own) for segment, own in groups if sizes[own].sum()]
    places = {member: place for place, (_, own) in enumerate(filled) for member in own}
    return [(segment, int(sizes[own].sum())) for segment, own in filled], places


def _shares(shown: Disclosure, changes: Changes) -> Slide:
    """Return each segment's share before and now, for rows that cannot be matched by an id."""
    summary, (earlier, now), same = shown.summary, changes.shares, changes.same
    # A segment has an earlier share only if its earlier counterparts were not split.
    is_whole = same.any(axis=0) & (same.sum(axis=1) @ same == same.sum(axis=0))
    before = np.where(is_whole, earlier @ same, np.nan)
    leader = int(np.nan_to_num(np.abs(now - before), nan=-1).argmax())
    name, was, share = name_of(summary, leader), percent(before[leader]), percent(now[leader])
    title = f"The largest change is in {name}: from {was} to {share} of {summary.noun}"
    if not is_whole.any():
        title = "The segments no longer match the earlier ones"
    elif was == share:
        title = f"The shares have hardly changed: {name} still has {share} of {summary.noun}"
    clusters, more = listed(summary, leader)
    measures = [
        share_measure(label, shares[clusters])
        for label, shares in (("Share before", before), ("Share now", now))
    ]
    return Slide(title, Bars(segments(summary, clusters), measures), (), _fit(changes) + more)


def _fit(changes: Changes) -> str:
    recipe = changes.result.recipe
    if not recipe.kept_from or recipe.locked_on:
        return "The segments were drawn again, so their borders may have moved too."
    if changes.reasons_to_refit:
        return "The segments are defined as before, but the data has shifted: review them."
    return "The segments are defined as before, and still fit."
