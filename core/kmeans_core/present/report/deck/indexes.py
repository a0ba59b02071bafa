"""Compares a segment with all rows, column by column, as an index on which all rows are 100."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kmeans_core.base.arrays import Mask
from kmeans_core.base.wording import capitalised
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, Profile
from kmeans_core.insight.profiles.questions import HINT
from kmeans_core.insight.profiles.subjects import Subject
from kmeans_core.present.report.deck.slides import AVERAGE_INDEX, IndexLine, quoted
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.run.result import Result
from kmeans_core.store.privacy.people import FEWEST_PEOPLE, people_in_working_rows
from kmeans_core.tables.table import numbers_of
from kmeans_core.vocabulary.names import names_a_year

# A column that was not clustered describes a segment only if it differs from all rows by this
# many standard deviations (Cohen's "small" effect), and by this many standard errors. Three
# standard errors let about one in 370 unrelated columns through.
_LEAST_EFFECT, _STANDARD_ERRORS = 0.2, 3
# A column has no true zero if even its lowest mean lies this many standard deviations above 0, as
# with years. Every index would then be close to 100.
_FAR_FROM_ZERO = 30
_FEWEST_DEFINING = 3


class _Part(NamedTuple):
    """Holds a labelled subset of rows, such as those below the mean, whose share is compared."""

    label: str
    predicate: str
    rows: Mask


def defining_lines(evidence: Evidence, columns: Sequence[Profile], cluster: int) -> list[IndexLine]:
    """Compare a segment with all rows in clustered columns, less later ones near the average."""
    lines = filter(None, (_line(evidence, found, cluster) for found in columns))
    return [
        line
        for place, line in enumerate(lines)
        if place < _FEWEST_DEFINING or abs(line.effect) >= _LEAST_EFFECT
    ]


def describing_lines(evidence: Evidence, cluster: int, without: str | None) -> list[IndexLine]:
    """Return the unclustered columns in which a segment clearly differs, the strongest first.

    The column named `without` is left out, as is any that duplicates a clustered column.
    """
    lines = []
    for found in evidence.others:
        if found.column.name == without or not found.known[cluster] or evidence.repeated(found):
            continue
        # The standard error of a segment's difference from all rows, with the finite population
        # correction, since the segment is part of them.
        error = np.sqrt(1 / found.known[cluster] - 1 / found.known[-1])
        least = max(_LEAST_EFFECT, _STANDARD_ERRORS * error)
        if isinstance(found, NumberProfile) and abs(found.standings[cluster]) < least:
            continue
        if (line := _line(evidence, found, cluster)) and abs(line.effect) >= least:
            lines.append(line)
    # Sort by effect, counting those below average at half: what a segment has describes it better
    # than what it lacks.
    return sorted(lines, key=lambda line: -max(line.effect, -line.effect / 2))


def _line(evidence: Evidence, found: Profile, cluster: int) -> IndexLine | None:
    """Compare a segment with all rows in one column: by means if their ratio is meaningful.

    Otherwise, as for categories, dates and negative numbers, it compares shares of rows.
    """
    if not found.known[cluster]:
        return None
    label, result = evidence.label(found), evidence.findings.result
    if isinstance(found, CategoryProfile):
        return _level_line(found, label, cluster)
    if found.column.style.order and (answers := evidence.answers(found)):
        return _level_line(answers, label, cluster)
    if found.subject and found.subject.measure == "rank" and found.subject.places:
        parts = _rank_parts(found, found.subject)
        return _strongest_part(result, found, cluster, parts, found.subject.label)
    means, lowest = found.means, np.nanmin(found.means)
    is_far = found.form == "none" and lowest > _FAR_FROM_ZERO * found.deviation > 0
    if found.column.kind == "date" or lowest < 0 or means[-1] <= 0 or is_far:
        return _strongest_part(result, found, cluster, _halves(found, label), label)
    own, whole = (figures.in_units(found, means[place]) for place in (cluster, -1))
    index = AVERAGE_INDEX * means[cluster] / means[-1]
    return IndexLine(label, own, whole, index, float(found.standings[cluster]), label)


def _level_line(found: CategoryProfile, label: str, cluster: int) -> IndexLine | None:
    """Compare a segment with all rows by the share of "yes", or else of its most typical level."""
    level, is_common = found.outcome, found.counts[cluster] >= FEWEST_PEOPLE
    if level is None and is_common.any():
        level = int(np.where(is_common, found.effects[cluster], -np.inf).argmax())
    if level is None:
        return None
    words = figures.share_label(found, label, level)
    predicate = f"have {quoted(words)}"
    if found.column.style.order:
        predicate = f"answer {quoted(found.levels[level])} to {quoted(label)}"
    own, whole = found.shares[[cluster, -1], level]
    return _share_line(words, own, whole, HINT.sub("", label).strip(), predicate)


def _share_line(
    label: str, own: float, whole: float, subject: str, predicate: str
) -> IndexLine | None:
    if not 0 < whole < 1:
        return None
    index, effect = AVERAGE_INDEX * own / whole, (own - whole) / np.sqrt(whole * (1 - whole))
    shares = figures.share(own), figures.share(whole)
    return IndexLine(label, *shares, index, effect, subject, predicate)


def _rank_parts(found: NumberProfile, subject: Subject) -> Iterator[_Part]:
    """Yield labelled subsets of the rows that rank an item in their top n, or in their bottom n."""
    ranks, item = numbers_of(found.column), subject.label
    for n in range(1, max(1, subject.places // 2) + 1):
        top, bottom = (f"in the top {n}", f"in the bottom {n}") if n > 1 else ("first", "last")
        for places, holds in (top, ranks <= n), (bottom, ranks > subject.places - n):
            yield _Part(f"{capitalised(item)} ranked {places}", f"rank {item} {places}", holds)


def _halves(found: NumberProfile, label: str) -> Iterator[_Part]:
    """Yield the rows below the overall mean, as it is printed, and then the others, with labels."""
    is_date, mean = found.column.kind == "date", found.means[-1]
    cut = np.floor(mean) if is_date else round(mean, found.decimals)
    is_time = is_date or names_a_year(found.column.name)
    below, above = ("before", "or later") if is_time else ("under", "or more")
    values, border = numbers_of(found.column), found.text(cut)
    for side, holds in (f"{below} {border}", values < cut), (f"{border} {above}", values >= cut):
        yield _Part(f"{label}: {side}", f"have {quoted(label)} {side}", holds)


def _strongest_part(
    result: Result, found: NumberProfile, cluster: int, parts: Iterable[_Part], subject: str
) -> IndexLine | None:
    """Compare a segment with all rows by its share in the subset that is most typical of it.

    Subsets of too few people are skipped, for privacy.
    """
    # Count only the clusters whose figures the privacy checks left in the profile.
    is_counted = np.append(found.known[:-1] > 0, False)[result.labels]
    is_counted &= ~np.isnan(numbers_of(found.column))
    lines = []
    for label, predicate, holds in parts:
        sides = np.where(is_counted, 2 * (result.labels == cluster) + holds, -1)
        outside, inside = people_in_working_rows(result, sides, 4).reshape(2, 2)
        if min(inside[1], inside[0] + outside[0]) >= FEWEST_PEOPLE:
            shares = result.groups.means(np.where(is_counted, holds, np.nan))
            lines.append(_share_line(label, shares[cluster], shares[-1], subject, predicate))
    return max(filter(None, lines), key=lambda line: line.effect, default=None)
