"""Says how far the segments can be trusted, in words that need no statistics."""

import numpy as np

from kmeans_core.base.wording import percent
from kmeans_core.insight.stability import STEADY
from kmeans_core.insight.verdict.structure import CLEAR, NOT_ROUND, TOO_FEW
from kmeans_core.present.report.deck.overview import listed, name_of, segments
from kmeans_core.present.report.deck.slides import Bars, Measure, Point, Slide
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.summary import figures


def _nature(shown: Disclosure) -> Point:
    """Return the verdict: whether the segments are distinct groups, overlap, or are bands."""
    verdict, noun = shown.findings.verdict(shown.progress), shown.summary.noun
    if verdict == TOO_FEW:
        return Point("The segments are tentative", f"There are too few {noun} to rule out chance.")
    if verdict.level == "none":
        return Point(
            "The segments are bands of a continuum",
            f"The {noun} differ by degrees, with no natural gaps. Like age bands, the segments "
            "are lines drawn for use: those on either side of a line are much alike.",
        )
    if verdict.level == "weak":
        return Point(
            "The segments overlap",
            f"The {noun} gather around types, but the borders are soft: some could as well be in "
            "a neighbouring segment.",
        )
    if verdict == CLEAR:
        return Point(
            "The segments are distinct groups",
            f"They stand well apart, with few {noun} between them.",
        )
    if verdict == NOT_ROUND:
        return Point(
            "The data has groups of irregular shape",
            "They are real, but the segments may not follow their borders exactly.",
        )
    return Point(
        "The segments differ from the natural groups",
        "The data has distinct groups, but another number of segments shows them best.",
    )


def _scores(shown: Disclosure) -> np.ndarray:
    """Return each cluster's stability as it is printed, so that words and figures agree."""
    return np.round(shown.findings.stability(shown.progress).per_cluster, 2)


def _steadiness(shown: Disclosure) -> Point:
    """Return a statement of how many segments recur when the data are resampled."""
    scores = _scores(shown)
    count, unsteady = int(np.isfinite(scores).sum()), int((scores < STEADY).sum())
    steady = count - unsteady
    repeated = "when the analysis is repeated on samples of the same data"
    if not unsteady:
        heading = "Both segments are steady" if count == 2 else f"All {count} segments are steady"
        return Point(heading, f"Much the same segments come back {repeated}.")
    heading = f"{steady} of {count} segments {'is' if steady == 1 else 'are'} steady"
    if unsteady == count:
        return Point("No segment is steady", f"They change {repeated}. Use them as a rough guide.")
    if unsteady == 1:
        name = name_of(shown.summary, np.nanargmin(scores))
        return Point(heading, f"The segment {name} changes {repeated}. Use it with care.")
    return Point(heading, f"The other {unsteady} change {repeated}. Use those with care.")


def in_short(shown: Disclosure, *, explained: bool) -> Point:
    """Return one note for the opening slide on how distinct and how stable the segments are."""
    verdict, steady = _nature(shown), f"{_steadiness(shown).heading} when tested on samples."
    return Point(verdict.heading, f"{verdict.text} {steady}" if explained else steady)


def trust(shown: Disclosure) -> Slide:
    """Return the slide with the verdict and each segment's stability."""
    summary, scores, verdict = shown.summary, _scores(shown), _nature(shown)
    weakest = int(np.nanargmin(scores))
    name = name_of(summary, weakest)
    if np.nanmax(scores) < STEADY:
        title = f"{verdict.heading}, and none is steady, least of all {name}"
    elif scores[weakest] < STEADY:
        title = f"{verdict.heading}, and {name} is the least steady: use it with care"
    elif scores[weakest] == 1:
        title = f"{verdict.heading}, and they come back unchanged in every test"
    else:
        lowest = figures.share(scores[weakest]).text
        title = f"{verdict.heading}. All are steady: the weakest, {name}, scores {lowest}"
    clusters, more = listed(summary, weakest)
    bars = Bars(
        segments(summary, clusters),
        [Measure("Steadiness", [figures.share(scores[cluster]) for cluster in clusters])],
        threshold=STEADY,
    )
    footnote = (
        "Steadiness is how much a segment overlaps with its closest match when the analysis is "
        f"repeated. From {percent(STEADY)}, the dashed line, it counts as steady.{more}"
    )
    return Slide(title, bars, [verdict, _steadiness(shown)], footnote)
