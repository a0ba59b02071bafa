"""Words how a cluster stands in a whole time series, or in a set of related columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.insight.profiles.groups import divide
from kmeans_core.insight.profiles.phrases import (
    AMOUNTS,
    TIED,
    WORTH_NAMING,
    Clause,
    Phrase,
    comparable,
    graded,
)
from kmeans_core.insight.profiles.profile import NumberProfile
from kmeans_core.insight.profiles.subjects import Subject
from kmeans_core.prepare.defaults.series import FEWEST_POINTS
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.vocabulary.labels import STATISTICS

_FEWEST_MEMBERS = 3
_NUMBERED = re.compile(r"(.*?)[ _.]*\d+")
_STEADY_TREND = 0.7  # a curve rises or falls if it has this correlation with time
_STEEPER = 1.5  # a trend is steep or slow if it differs from all others by this factor


class Family:
    """Holds related number columns that one phrase, such as "high purchases overall", can cover."""

    def __init__(self, members: Sequence[NumberProfile], label: str) -> None:
        self.members, self._label = tuple(members), label
        # These arrays have a row for each column, and a column for each cluster.
        self._counts = np.array([found.known[:-1] for found in members])
        self._standings = np.array([found.standings[:-1] for found in members])

    def phrases(self, cluster: int) -> Iterator[Phrase]:
        """Yield a phrase such as "high purchases overall", if it holds in every column."""
        own = self._standings[:, cluster]
        standings = np.where(comparable(self._counts, cluster), self._standings, np.nan)
        phrase = self._graded(cluster, standings.mean(axis=0), self._label)
        if (phrase and phrase.rung and (np.sign(phrase.rung) * own > TIED).all()) or (
            phrase and not phrase.rung and (np.abs(own) < 2 * WORTH_NAMING).all()
        ):
            yield phrase

    def _graded(self, cluster: int, standings: Floats, label: str) -> Phrase | None:
        order = np.argsort(-np.abs(self._standings[:, cluster]), kind="stable")
        phrase = graded(tuple(self.members[i] for i in order), standings, cluster, AMOUNTS, label)
        return phrase and replace(phrase, joiner="")


class Series(Family):
    """Holds the columns of a series in order of time, and words each cluster's level and shape."""

    def __init__(self, members: Sequence[NumberProfile], subjects: Sequence[Subject]) -> None:
        super().__init__(members, subjects[0].series_label)
        self._points, self._by_shape = [each.point for each in subjects], subjects[0].by_shape
        self._curves = np.array(
            [FORMS[members[0].form].apply(found.means[:-1]) for found in members]
        )
        self._deviation = float(np.mean([found.deviation for found in members]))

    def phrases(self, cluster: int) -> Iterator[Phrase]:
        """Yield phrases such as "high kWh throughout", "rising kWh" and "kWh peak at week 3"."""
        known = comparable(self._counts, cluster)
        if known[:, cluster].sum() < FEWEST_POINTS:
            return
        levels = divide(np.where(known, self._standings, 0).sum(axis=0), known.sum(axis=0))
        everywhere = (self._standings[:, cluster] * levels[cluster] > 0).all()
        extent = "throughout" if everywhere and abs(levels[cluster]) >= WORTH_NAMING else "overall"
        if level := self._graded(cluster, levels, f"{self._label or 'level'} {extent}"):
            yield replace(level, margins=level.margins / 3) if self._by_shape else level
        yield from self._shapes(cluster, known)

    def _shapes(self, cluster: int, known: Mask) -> Iterator[Phrase]:
        times = np.flatnonzero(known[:, cluster])
        curves = np.where(known, self._curves, np.nan)[times].T
        # Fill other clusters' missing points from this cluster's curve, so that they count as no
        # difference.
        curves = np.where(np.isnan(curves), curves[cluster], curves)
        shapes = curves - curves.mean(axis=1, keepdims=True)
        # Measure curves' shapes against how much they differ among clusters. If the level was
        # clustered on too, a shape must also be large beside the differences between rows.
        scale = max(np.sqrt(shapes.var(axis=0).mean()), (not self._by_shape) * self._deviation / 2)
        if not scale:
            return
        shapes, what = shapes / scale, self._label or "level"
        own, spans, centred = shapes[cluster], np.ptp(shapes, axis=1), times - times.mean()

        def phrase(frame: str, label: str, margins: Floats, at: int = 0) -> Iterator[Phrase]:
            if margins.max() >= 2 * WORTH_NAMING:
                first = self.members[times[at]]
                members = (first, *(found for found in self.members if found is not first))
                size = float(np.delete(margins, cluster).clip(min=0).mean())
                shape = Phrase(members, frame, label, Clause("", ""), margins.clip(min=0), size)
                said = Clause("have their {}" if frame[0] == "{" else "have {}", shape.words)
                yield replace(shape, clause=said)

        if spans[cluster] <= spans.max() / 4:
            yield from phrase("steady {}", what, (spans - spans[cluster]) / 2)
        if spans[cluster] < max(2 * WORTH_NAMING, spans.max() / 4):
            return
        if abs(link := np.corrcoef(own, centred)[0, 1]) >= _STEADY_TREND:
            rises = np.sign(link) * (shapes @ centred) / (centred @ centred) * np.ptp(times)
            alike = np.delete(rises, cluster)
            alike = alike[alike > rises[cluster] / 4]
            pace, margins = "", np.where(rises > rises[cluster] / 4, 0, rises[cluster] - rises)
            if len(alike) and (alike * _STEEPER < rises[cluster]).all():
                pace, margins = "steeply ", rises[cluster] - rises
            elif len(alike) and (alike > rises[cluster] * _STEEPER).all():
                pace, margins = "slowly ", np.abs(rises[cluster] - rises)
            frame = pace + ("rising {}" if link > 0 else "falling {}")
            yield from phrase(frame, what, margins / 2, -1)
            if abs(link) > 0.9:
                return
        for side, noun in ((1, "peak"), (-1, "dip")):
            ends = (side * shapes).argmax(axis=1)
            at = int(ends[cluster])
            # Name a peak only if it is nearly as large as the curve's dip, and the reverse.
            if side * own[at] >= 0.8 * (-side * own).max():
                margins = side * (own[at] - shapes[:, at]) * (np.abs(ends - at) > len(times) / 25)
                frame = f"{{}} {noun} at {self._points[times[at]]}"
                yield from phrase(frame, self._label, margins / 2, at)


def sets_of(profiles: Sequence[NumberProfile], subjects: Mapping[str, Subject]) -> list[Family]:
    """Return the series and the families among a run's number columns.

    A family is a battery of ratings, columns that are numbered alike or end in the same noun, or
    all the columns together.
    """
    series: dict[int, list[NumberProfile]] = {}
    families: dict[tuple[str, int], list[NumberProfile]] = {}
    for found in profiles:
        subject = subjects[found.column.name]
        if subject.series is not None:
            series.setdefault(subject.series, []).append(found)
        elif subject.measure in ("amount", "count", "rating"):
            for key in _family_keys(subject):
                families.setdefault(key, []).append(found)
    found_sets: list[Family] = []
    for members in series.values():
        members.sort(key=lambda found: subjects[found.column.name].position)
        found_sets.append(Series(members, [subjects[found.column.name] for found in members]))
    has_one_battery = sum(kind == "ratings" for kind, _ in families) == 1
    sizes = {len(members) for (kind, _), members in families.items() if kind}
    for (label, _), members in families.items():
        labels = [subjects[found.column.name].label for found in members]
        if len(members) < _FEWEST_MEMBERS or (label == "ratings" and not has_one_battery):
            continue
        if not label and len(members) == len(profiles) and len(members) not in sizes:
            found_sets.append(Family(members, "values throughout"))
        elif label and len(label) < 3:
            # A shared prefix such as "Q" or "A" is too short for a label.
            found_sets.append(
                Family(members, f"{min(labels, key=_number)} to {max(labels, key=_number)}")
            )
        elif label:
            found_sets.append(Family(members, f"{label} overall"))
    return found_sets


def _number(label: str) -> int:
    return int(re.findall(r"\d+", label)[-1])


def _family_keys(subject: Subject) -> Iterator[tuple[str, int]]:
    """Yield a key for each set of related columns that a column may be in, such as "ratings"."""
    yield "", -1
    if subject.battery is not None:
        yield "ratings", subject.battery
    last = subject.label.rpartition(" ")[2]
    if numbered := _NUMBERED.fullmatch(subject.label):
        if numbered[1]:
            yield numbered[1], -1
    elif subject.battery is None and re.fullmatch("[a-z]{4,}", last) and last not in STATISTICS:
        yield last if last.endswith("s") else re.sub("(?<=[^aeiou])y$", "ie", last) + "s", -1
