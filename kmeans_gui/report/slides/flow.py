"""Draws who moved as a flow diagram of native shapes, with the segments' names on both sides."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kmeans_core.present.report.deck.slides import Flow, Segment
from kmeans_gui.report.slides.deck import Deck, set_alt_text, set_fill
from kmeans_gui.report.slides.layouts import Box
from kmeans_gui.report.slides.text import Words

# In points: a bar's width, the space between bars, and the heading's height.
_BAR, _GAP, _HEADING = 9, 4, 20
# The share of the width that each side's names take: normally, and in a crowded diagram.
_LABEL_SHARE, _WIDE_LABEL_SHARE = 0.29, 0.37
# With more than `_FEW_BARS` bars on a side, their names get the font size `_CROWDED_SIZE`.
_FEW_BARS, _CROWDED_SIZE = 7, 9.5
_OPACITY_STAYED, _OPACITY_MOVED = 0.16, 0.7
_STEPS = 24  # the number of straight pieces that make up the curved edge of a band


def needs_room(flow: Flow) -> bool:
    """Return whether the flow has too many bars to share its slide with a side panel."""
    return max(len(flow.before), len(flow.now)) > _FEW_BARS


def draw_flow(deck: Deck, slide: Any, area: Box, flow: Flow) -> None:
    labels = (_WIDE_LABEL_SHARE if needs_room(flow) else _LABEL_SHARE) * area.width
    middle = area.inset(labels, _HEADING, labels)
    most = max(len(flow.before), len(flow.now))
    # Each bar gets at least the height of its label, however few rows it has.
    least = min(46, 0.97 * (middle.height - _GAP * (most - 1)) / most)
    scale = min(_scale(side, least, middle.height) for side in (flow.before, flow.now))
    group = slide.shapes.add_group_shape()
    starts = _side(deck, group, area._replace(width=labels + _BAR), flow.before, scale, least, True)
    right = area.inset(left=area.width - labels - _BAR)
    ends = _side(deck, group, right, flow.now, scale, least, False)
    bands = []
    for start, end, rows, is_move in flow.bands:
        bands.append((is_move, start, starts[start], ends[end], rows * scale))
        starts[start] += rows * scale
        ends[end] += rows * scale
    # Draw the bands of those who changed segment last, so that they lie on top.
    for is_move, start, left, right_top, height in sorted(bands):
        band = _band(deck, group, middle.inset(_BAR, 0, _BAR), left, right_top, max(0.8, height))
        color = deck.color(flow.before[start][0].cluster)
        set_fill(band.element.spPr, color.faded(_OPACITY_MOVED if is_move else _OPACITY_STAYED))
    moves = (
        f"{rows:,} from {flow.before[start][0].name} to {flow.now[end][0].name}"
        for start, end, rows, is_move in sorted(flow.bands, key=lambda band: -band[2])
        if is_move
    )
    set_alt_text(group, f"Flow diagram of who changed segment. {'; '.join(moves)}")


def _scale(side: Sequence[tuple[Segment, int]], least: float, height: float) -> float:
    """Return the largest bar height per data row at which one side of the flow diagram fits."""
    sizes = np.sort([rows for _, rows in side])[::-1]
    room = height - _GAP * (len(sizes) - 1) - least * np.arange(len(sizes))[::-1]
    return float((room / np.cumsum(sizes)).min())


def _side(
    deck: Deck, group: Any, area: Box, side: Sequence[tuple[Segment, int]], scale: float,
    least: float, is_before: bool,
) -> list[float]:  # fmt: skip
    """Draw one side's bars and names, and return the top of each bar."""
    text = area.inset(right=_BAR + 6) if is_before else area.inset(left=_BAR + 6)
    style = Words(
        "", 13 if len(side) <= _FEW_BARS else _CROWDED_SIZE, align="r" if is_before else "l"
    )
    heading = Words("Before" if is_before else "Now", 12, muted=True, align=style.align)
    deck.text(group, text._replace(height=_HEADING), [heading])
    slots = [max(least, rows * scale) for _, rows in side]
    gap = (area.height - _HEADING - sum(slots)) / max(1, len(slots) - 1)
    tops, top = [], area.top + _HEADING
    for (segment, rows), slot in zip(side, slots, strict=True):
        height = max(1, rows * scale)
        tops.append(top + (slot - height) / 2)
        bar = Box(area.right - _BAR if is_before else area.left, tops[-1], _BAR, height)
        deck.text(group, bar, [], deck.color(segment.cluster))
        place = text._replace(top=top - _GAP / 2, height=slot + _GAP)
        label = Words(f"{segment.name} ({rows:,})", style.size, align=style.align)
        deck.text(group, place, deck.setter.fitted([label], *place[2:]), anchor="ctr")
        top += slot + gap
    return tops


def _band(deck: Deck, group: Any, area: Box, left: float, right: float, height: float) -> Any:
    """Add and return an S-shaped band, whose top edge runs from the height `left` to `right`."""
    along = np.linspace(0, 1, _STEPS + 1)
    xs, ys = area.left + along * area.width, left + (right - left) * along**2 * (3 - 2 * along)
    outline = zip([*xs, *xs[::-1]], [*ys, *ys[::-1] + height], strict=True)
    first, *others = (deck.emus(point) for point in outline)
    band = group.shapes.build_freeform(*first).add_line_segments(others).convert_to_shape()
    # Remove the band's theme style, which would give it an outline and a shadow.
    band.element.remove(band.element.find("{*}style"))
    return band
