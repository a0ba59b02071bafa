"""Builds the slides that set all segments side by side: sizes, traits, outcome and curves."""

from collections.abc import Iterator, Sequence

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import percent, plural
from kmeans_core.insight.profiles.profile import NumberProfile, Profile
from kmeans_core.present.grid import Cell, NumberCell, shade_of
from kmeans_core.present.report.deck.slides import (
    MOST_SEGMENTS,
    Bars,
    Lines,
    Measure,
    Point,
    Segment,
    SegmentTable,
    Slide,
    quoted,
)
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.cards import Card
from kmeans_core.present.summary.content import Summary
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.present.summary.highlights import Outcome, in_a_sentence

# The most columns in the slide that compares segments, so that it can be read across a room.
_LONGEST_WITH_TWO_NAMES = 125  # a title with more characters names one segment only
_MOST_COMPARED = 6


def listed(summary: Summary, *named: int | None) -> tuple[list[int], str]:
    """Return the clusters that one slide lists, and a footnote if that is not all of them.

    They are the largest ones, and those that the slide's title has `named`.
    """
    cards = summary.cards
    ranked = sorted(cards, key=lambda card: (card.cluster not in named, -card.share))
    left = len(cards) - MOST_SEGMENTS
    note = f" Not shown: {plural(left, 'smaller segment')}." if left > 0 else ""
    return sorted(card.cluster for card in ranked[:MOST_SEGMENTS]), note


def segments(summary: Summary, clusters: Sequence[int]) -> list[Segment]:
    return [Segment(summary.cards[cluster].name, cluster) for cluster in clusters]


def name_of(summary: Summary, cluster: int | np.integer) -> str:
    return quoted(summary.cards[cluster].name)


def share_measure(label: str, shares: Sequence[float] | Floats) -> Measure:
    """Return shares as percentages, with a decimal if one of them would round to 0%."""
    decimals = int(any(0 < share < 0.005 for share in shares))
    return Measure(label, [figures.share(share, decimals) for share in shares])


def sizes(summary: Summary, points: Sequence[Point]) -> Slide:
    """Return the opening slide: each segment's share of the rows and of the main amount."""
    cards, noun, totals = summary.cards, summary.noun, summary.totals
    leader = max(cards, key=lambda card: card.share).cluster
    share, by_weight = percent(cards[leader].share), " by weight" * summary.is_weighted
    title = (
        f"The largest of {len(cards)} segments is {name_of(summary, leader)}, "
        f"with {share} of {noun}{by_weight}"
    )
    if len(cards) == 1:
        title = f"All {noun} are in one segment"
    elif totals and totals.leader is not None:
        leader = totals.leader
        title = f"{totals.headline}: the segment {name_of(summary, leader)}"
    elif totals and totals.are_held_equal:
        leader = int(np.nanargmax(np.nan_to_num([each.value for each in totals.totals[:-1]])))
        most, amount = totals.totals[leader].text, in_a_sentence(totals.label)
        title = f"No segment holds more {amount} than the {most} of {name_of(summary, leader)}"
    clusters, more = listed(summary, leader)
    measures = [share_measure(f"Share of {noun}{by_weight}", [cards[i].share for i in clusters])]
    if totals and totals.are_held_equal:
        measures = [Measure(f"{totals.label}, total", [totals.totals[i] for i in clusters])]
    elif totals:
        label = f"Share of {in_a_sentence(totals.label)}"
        measures.append(share_measure(label, [totals.shares[i].value for i in clusters]))
    rows = sum(card.rows for card in cards)
    return Slide(
        title, Bars(segments(summary, clusters), measures), points, f"Base: {rows:,} {noun}.{more}"
    )


def at_a_glance(summary: Summary) -> Slide:
    """Return the table that describes each segment in one sentence, or by the user's note."""
    cards = summary.cards
    # Measure how much each segment stands out by its first fact, which is the one that it is named
    # for.
    reach = [abs(card.facts[0].effect) if card.facts else 0.0 for card in cards]
    leader = int(np.argmax(reach))
    title = f"Of the {len(cards)} segments, {name_of(summary, leader)} stands out most"
    if cards[leader].facts:
        title += f", on {quoted(cards[leader].facts[0].label)}"
    clusters, more = listed(summary, leader)
    cells = [
        [
            Cell(f"{card.rows:,}"),
            Cell(percent(card.share)),
            Cell(card.note or _clipped(card, summary)),
        ]
        for card in (cards[cluster] for cluster in clusters)
    ]
    share = "Weighted share" if summary.is_weighted else "Share"
    headings = [summary.noun.capitalize(), share, "In short"]
    table = SegmentTable(segments(summary, clusters), headings, cells, has_sentences=True)
    return Slide(title, table, footnote=more.strip())


def _clipped(card: Card, summary: Summary) -> str:
    """Return a card's sentence without its subject, which a table would repeat in every row."""
    rest = card.sentence.removeprefix(f"These {summary.noun} ")
    return rest[:1].upper() + rest[1:]


def differences(summary: Summary, evidence: Evidence) -> Iterator[Slide]:
    """Yield the table of each segment's figures in the columns that separate them most."""
    lines = [line for line in summary.profile if _has_a_range(line.effects[:-1])][:_MOST_COMPARED]
    if not lines:
        return
    top = lines[0]
    low, high = int(np.nanargmin(top.effects[:-1])), int(np.nanargmax(top.effects[:-1]))
    highest, lowest = (f"{top.values[i].text} in {name_of(summary, i)}" for i in (high, low))
    start = f"The clearest gap is in {quoted(top.label)}: {highest}"
    title = f"{start}, {lowest}"
    if len(title) > _LONGEST_WITH_TWO_NAMES:
        title = f"{start}, against {top.values[-1].text} overall"
    clusters, more = listed(summary, low, high)
    signs = [-1 if _is_rank(evidence.named(line.column)) else 1 for line in lines]
    cells = [
        [
            Cell(line.values[i].text, shade_of(sign * np.nan_to_num(line.effects[i])))
            for line, sign in zip(lines, signs, strict=True)
        ]
        for i in (*clusters, -1)
    ]
    rows = [*segments(summary, clusters), Segment(f"All {summary.noun}")]
    footnote = (
        f"Averages and shares. Colour is above all {summary.noun}, and grey is below. The "
        f"stronger the shade, the larger the difference.{more}"
    )
    footnote += "".join(dict.fromkeys(_scale_note(evidence.named(line.column)) for line in lines))
    yield Slide(title, SegmentTable(rows, [line.label for line in lines], cells), (), footnote)


def _scale_note(found: Profile | None) -> str:
    """Return a footnote that explains a rating's or a rank's scale, with a leading space."""
    if not isinstance(found, NumberProfile):
        return ""
    if order := found.column.style.order:
        return f" Ratings run from 1, {quoted(order[0])}, to {len(order)}, {quoted(order[-1])}."
    return " A rank of 1 is first, and a better rank has colour." * _is_rank(found)


def _is_rank(found: Profile | None) -> bool:
    return bool(found and found.subject and found.subject.measure == "rank")


def _has_a_range(values: Floats) -> bool:
    return len(np.unique(values[np.isfinite(values)])) > 1


def other_end(summary: Summary) -> Iterator[Point]:
    """Yield a note on the segment with least of a total for its size, or else on the smallest."""
    cards, noun, totals = summary.cards, summary.noun, summary.totals
    if totals and totals.leader is not None:
        last = int(np.nanargmin([totals.shares[c.cluster].value - c.share for c in cards]))
        if last != totals.leader:
            amount = f"{totals.shares[last].text} of {in_a_sentence(totals.label)}"
            rows = f"{percent(cards[last].share)} of {noun}"
            yield Point(f"Only {amount}", f"comes from the {rows} in {name_of(summary, last)}.")
    elif not summary.outcome:
        last = min(cards, key=lambda card: card.share).cluster
        heading = f"The smallest has {percent(cards[last].share)}"
        yield Point(heading, f"It is {name_of(summary, last)}, with {cards[last].count}.")


def outcome_point(outcome: Outcome, summary: Summary) -> Point:
    leader = outcome.leader or 0
    own, whole = outcome.values[leader].text, outcome.values[-1].text
    text = f"That is in {name_of(summary, leader)}, against {whole} overall."
    return Point(f"{outcome.label} peaks at {own}", text)


def _outcome_finding(outcome: Outcome, summary: Summary) -> str:
    """Return a sentence on the segment in which the outcome is highest."""
    leader = outcome.leader or 0
    label = quoted(outcome.label) if outcome.is_rate else outcome.label
    own, whole = outcome.values[leader].text, outcome.values[-1].text
    return f"{label} is highest in {name_of(summary, leader)}: {own}, against {whole} overall"


def outcome_rates(summary: Summary) -> Iterator[Slide]:
    """Yield the chart of the outcome in each segment, the highest first."""
    if not (outcome := summary.outcome) or outcome.leader is None:
        return
    clusters, more = listed(summary, outcome.leader)
    clusters.sort(key=lambda i: -np.nan_to_num(outcome.values[i].value, nan=-np.inf))
    places = [*clusters, -1]
    bars = Bars(
        [*segments(summary, clusters), Segment(f"All {summary.noun}")],
        [Measure(outcome.label, [outcome.values[i] for i in places])],
        Measure("Likely range", [NumberCell(outcome.intervals[i], np.nan) for i in places]),
    )
    footnote = (
        "The likely range is a 95% confidence interval. Where two ranges overlap much, the "
        f"difference may be chance. {outcome.caveat}"
    )
    yield Slide(_outcome_finding(outcome, summary), bars, (), footnote.strip() + more)


def curves(summary: Summary) -> Iterator[Slide]:
    """Yield a slide that plots each segment's means across ordered columns, such as months."""
    for series in summary.curves[:1]:
        if np.isnan(series.means).all():
            return
        leader, peak = np.unravel_index(np.nanargmax(series.means), series.means.shape)
        title = (
            f"{name_of(summary, leader)} reaches the highest point: "
            f"{series.texts[leader][peak].text} in {quoted(summary.columns[series.columns[peak]])}"
        )
        clusters, more = listed(summary, int(leader))
        footnote = f"Each line is the average of a segment's {summary.noun}.{more}"
        yield Slide(title, Lines(segments(summary, clusters), series), footnote=footnote)
