"""Compares a segment with all rows, column by column, as an index on which all rows are 100."""

from collections.abc import Sequence

import numpy as np

from kmeans_core.base.wording import level_label
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, Profile
from kmeans_core.present.report.deck.slides import AVERAGE_INDEX, IndexLine
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.store.privacy.people import FEWEST_PEOPLE

# A column that was not clustered describes a segment only if it differs from all rows by this
# many standard deviations (Cohen's "small" effect), and by this many standard errors. Three
# standard errors let about one in 370 unrelated columns through.
_LEAST_EFFECT, _STANDARD_ERRORS = 0.2, 3
# A column has no true zero if even its lowest mean lies this many standard deviations above 0, as
# with years. Every index would then be close to 100.
_FAR_FROM_ZERO = 30


def defining_lines(evidence: Evidence, columns: Sequence[Profile], cluster: int) -> list[IndexLine]:
    """Return a line for each of these clustered columns that may be shown."""
    lines = (_line(evidence, found, cluster) for found in columns)
    return [line for line in lines if line]


def describing_lines(evidence: Evidence, cluster: int, limit: int) -> list[IndexLine]:
    """Return the unclustered columns in which a segment clearly differs, the strongest first.

    Columns that repeat a clustered one are left out, since they tell nothing new.
    """
    lines = []
    for found in evidence.others:
        if not evidence.repeated(found) and (line := _line(evidence, found, cluster)):
            own, whole = found.known[cluster], found.known[-1]
            # The segment is part of all rows, so the finite population correction applies.
            error = np.sqrt((1 - own / whole) / own)
            if abs(line.effect) >= max(_LEAST_EFFECT, _STANDARD_ERRORS * error):
                lines.append(line)
    return sorted(lines, key=lambda line: -abs(line.effect))[:limit]


def _line(evidence: Evidence, found: Profile, cluster: int) -> IndexLine | None:
    if not found.known[cluster]:
        return None
    label = evidence.label(found)
    if isinstance(found, CategoryProfile):
        return _share_line(found, label, cluster)
    # A ratio of two mean ratings means little, so a rating is shown by its most telling answer.
    answers = evidence.answers(found) if found.column.style.order else None
    return (answers and _share_line(answers, label, cluster)) or _mean_line(found, label, cluster)


def _mean_line(found: NumberProfile, label: str, cluster: int) -> IndexLine:
    means, lowest = found.means, np.nanmin(found.means)
    is_far = found.form == "none" and lowest > _FAR_FROM_ZERO * found.deviation
    has_ratio = found.column.kind != "date" and lowest >= 0 and means[-1] > 0 and not is_far
    return IndexLine(
        label,
        figures.in_units(found, means[cluster]),
        figures.in_units(found, means[-1]),
        AVERAGE_INDEX * means[cluster] / means[-1] if has_ratio else np.nan,
        float(found.standings[cluster]),
    )


def _share_line(found: CategoryProfile, label: str, cluster: int) -> IndexLine | None:
    """Return the share that says yes, or else that of the level most typical of the segment."""
    effects, counts = found.effects[cluster], found.counts[cluster]
    level = found.outcome
    if level is None:
        level = int(np.where(counts >= FEWEST_PEOPLE, effects, -np.inf).argmax())
    own, whole = found.shares[[cluster, -1], level]
    if not whole > 0:
        return None
    return IndexLine(
        level_label(label, found.levels[level]),
        figures.share(own),
        figures.share(whole),
        AVERAGE_INDEX * own / whole,
        float(effects[level]),
        "answer" if found.column.style.order else "have",
    )
