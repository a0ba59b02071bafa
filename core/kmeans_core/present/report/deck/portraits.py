"""Builds each segment's slide: its size, what defines it, and who its people are."""

from collections.abc import Iterator, Sequence

from kmeans_core.base.wording import percent
from kmeans_core.insight.profiles.naming import WORTH_NAMING, descriptions
from kmeans_core.present import sentences
from kmeans_core.present.report.deck.indexes import defining_lines, describing_lines
from kmeans_core.present.report.deck.slides import (
    AVERAGE_INDEX,
    IndexLine,
    Point,
    Portrait,
    Slide,
    quoted,
)
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.summary.cards import MOST_FACTS, Card
from kmeans_core.present.summary.content import Summary
from kmeans_core.present.summary.highlights import in_a_sentence

# The most lines on a segment's slide, and the most of those about columns that were not clustered
# on.
_MOST_LINES, _MOST_DESCRIBING = 9, 4
# A ratio of this or more is written as "1.5 times", and a smaller one as "40% above".
_LONGEST_TITLE = 140  # the characters that two lines of a title hold
_TIMES_FROM = 1.5
# A smaller relative difference than this is written as its two figures, not as a percentage.
_PERCENT_FROM = 0.2


def portraits(shown: Disclosure) -> Iterator[Slide]:
    """Yield a slide for each segment."""
    summary, evidence, k = shown.summary, shown.evidence, shown.result.k
    traits = [said.columns for said in descriptions(evidence.used, k, _MOST_LINES)]
    outcome = summary.outcome.column if summary.outcome else None
    for card in summary.cards:
        describing = describing_lines(evidence, card.cluster, outcome)[:_MOST_DESCRIBING]
        defining = defining_lines(evidence, traits[card.cluster], card.cluster) if k > 1 else []
        del defining[_MOST_LINES - len(describing) :]
        groups = [
            (heading, sorted(lines, key=lambda line: -line.index))
            for heading, lines in (("What defines them", defining), ("Who they are", describing))
            if lines
        ]
        figures = [*_main_figures(card, summary)]
        rules = shown.explanation.rules[card.cluster]
        worded = sentences.rules_in_words(rules, summary.noun) if rules else []
        said = [f"Rule: {rule}. {fit}" for rule, fit in worded]
        yield Slide(
            _share_of_total(card, summary) or _finding(card, defining, summary.noun),
            Portrait(card.cluster, figures, card.sentence, card.note, groups),
            footnote=_footnote(defining, describing, shown),
            notes="\n".join(filter(None, [card.note, *said])),
        )


def _main_figures(card: Card, summary: Summary) -> Iterator[Point]:
    by_weight = ", by weight" * summary.is_weighted
    yield Point(percent(card.share), f"of {summary.noun}{by_weight} ({card.rows:,})")
    if card.amount and (totals := summary.totals):
        share, total = totals.shares[card.cluster].text, totals.totals[card.cluster].text
        yield Point(share, f"of {in_a_sentence(totals.label)} ({total})")
    if card.outcome and (outcome := summary.outcome):
        own, whole = outcome.values[card.cluster].text, outcome.values[-1].text
        yield Point(own, f"{outcome.label}, against {whole} overall")


def _share_of_total(card: Card, summary: Summary) -> str:
    """Return a title on the segment's share of the total, if that is far from its share of rows."""
    totals = summary.totals
    if totals is None or totals.are_held_equal or not card.amount:
        return ""
    ratio = totals.shares[card.cluster].value / card.share
    if 1 / _TIMES_FROM < ratio < _TIMES_FROM:
        return ""
    rows, link = f"{percent(card.share)} of {summary.noun}", "and" if ratio > 1 else "but only"
    return f"{quoted(card.name)}: {rows}, {link} {card.amount}"


def _finding(card: Card, lines: Sequence[IndexLine], noun: str) -> str:
    """Return the segment's strongest difference that fits in a title, or else its size."""
    name = quoted(card.name)
    telling = [line for line in lines if abs(line.effect) >= WORTH_NAMING]
    # For the title, prefer a main difference that the segment's name does not already state, and
    # then one above average.
    main = sorted(
        telling[:MOST_FACTS], key=lambda n: (n.subject.casefold() in name.casefold(), n.effect < 0)
    )
    for line in *main, *telling[MOST_FACTS:]:
        if len(title := f"{name}: {_difference(line)}") <= _LONGEST_TITLE:
            return title
    if lines and not telling:
        return f"The {percent(card.share)} of {noun} in {name} are close to the average"
    return f"{percent(card.share)} of {noun} are in {name}"


def _difference(line: IndexLine) -> str:
    """Return a clause such as "2.9 times the average spend"."""
    own, whole, ratio = line.value.text, line.whole.text, line.index / AVERAGE_INDEX
    if line.predicate:
        return f"{own} {line.predicate}, against {whole} overall"
    label = in_a_sentence(line.label)
    if ratio >= _TIMES_FROM:
        return f"{ratio:,.1f} times the average {label}"
    if abs(ratio - 1) >= _PERCENT_FROM:
        side = "above" if ratio > 1 else "below"
        return f"{percent(abs(ratio - 1))} {side} the average {label}"
    return f"an average {label} of {own}, against {whole} overall"


def _footnote(
    defining: Sequence[IndexLine], describing: Sequence[IndexLine], shown: Disclosure
) -> str:
    if not (defining or describing):
        return ""
    noun = shown.summary.noun
    parts = [f"Averages and shares. The dashed line is all {noun}; an index of 200 is double."]
    if describing:
        parts.append("“Who they are” played no part in forming the segments.")
    elif shown.evidence.others:
        parts.append("The data that did not form the segments shows no clear difference.")
    return " ".join(parts)
