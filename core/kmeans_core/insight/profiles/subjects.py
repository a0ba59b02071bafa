"""Says what each clustered column measures, so that names can use the words that suit it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.insight.profiles.built_columns import Measure, measures_of_steps, share_labels
from kmeans_core.insight.profiles.questions import HINT, shared_start
from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.prepare.columns import is_mark, known_values
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.prepare.preparation import RowRules
from kmeans_core.shape.steps import Step
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.vocabulary.columns import RANKS
from kmeans_core.vocabulary.dates import PERIOD_WORDS
from kmeans_core.vocabulary.folding import fold
from kmeans_core.vocabulary.labels import ADJECTIVE_ENDINGS, SEXES
from kmeans_core.vocabulary.names import parsed

SAMPLE_ROWS = 500  # enough rows to estimate a correlation of 0.85 to within 0.03
_MOST_PLACES = 30  # the most items that a survey asks people to rank
# The fewest items and people that can show a ranking. Of 20 people who rate three items from 1 to
# 10, all give three different answers once in 700.
_FEWEST_RANKED, _FEWEST_RANKERS = 3, 20
_COUNT = "number of "
# The endings of a verb in brackets after an item, as in "Alien (seen)".
_VERBS_IN_BRACKETS = tuple(f"{ending})" for ending in ADJECTIVE_ENDINGS)


@dataclass(frozen=True)
class Subject:
    """Holds how names and sentences speak of one column."""

    label: str  # the column's short label as it stands within a phrase, without a unit
    measure: Measure = "amount"
    places: int = 0  # the worst rank, if the column is one of several items that each row ranks
    battery: int | None = None  # the index of the column's battery (ratings on one scale), if any
    series: int | None = None  # the index of the time series that the column belongs to, if any
    series_label: str = ""  # what the column's series measures, such as "kWh"; may be empty
    point: str = ""  # the column's time within its series, such as "week 3"
    position: int = 0  # the column's index within its series
    by_shape: bool = False  # whether the fit ignored the level of the series


def subjects_of(
    columns: Sequence[Column], used: Sequence[str], rules: RowRules, steps: Sequence[Step]
) -> dict[str, Subject]:
    """Return each clustered column's label and what it measures, for wording clusters' names."""
    labels, by_name = labels_of(columns), {column.name: column for column in columns}
    built, shares = measures_of_steps(steps, used), share_labels(steps)
    may_be_ranked = any(_last_place(by_name[name]) for name in used)
    places = dict(_rankings(columns)) if may_be_ranked else {}
    batteries = {name: at for at, names in enumerate(rules.batteries) for name in names}
    subjects = {}
    for name in used:
        column = by_name[name]
        measure = built.get(name) or ("rank" if name in places else _measure(column, labels[name]))
        # The items of a question are often names, such as "Han Solo", which keep their capitals.
        is_item = name in batteries or measure in ("rank", "rating", "flag", "category")
        label = labels[name] if is_item or column.label else _in_lower_case(labels[name])
        if name in shares and not column.label:
            label = shares[name]
        if measure == "count" and label.lower().startswith(_COUNT):
            label = label[len(_COUNT) :]
        subjects[name] = Subject(label, measure, places.get(name, 0), batteries.get(name))
    degrees = [name for name in used if subjects[name].measure in ("latitude", "longitude")]
    # With several places, word coordinates as plain numbers, since "north" would not say which
    # place is meant.
    if len(degrees) > 2:
        subjects |= {name: replace(subjects[name], measure="amount") for name in degrees}
    subjects = _without_units(subjects, [name for name in used if not by_name[name].label])
    for at, series in enumerate(rules.series):
        names = [name for name in series if name in subjects]
        shared, points = _series_labels([labels[name] for name in names])
        for position, (name, point) in enumerate(zip(names, points, strict=True)):
            subjects[name] = replace(
                subjects[name], series=at, series_label=_in_lower_case(shared), point=point,
                position=position, by_shape=rules.by_shape,
            )  # fmt: skip
    return subjects


def sampled(values: np.ndarray) -> Floats:
    return values[sample_rows(len(values), SAMPLE_ROWS)].astype(float)


def _measure(column: Column, label: str) -> Measure:
    """Return what kind of thing a column measures, such as an age, a count, a rank or a date."""
    if column.numbers is None:
        return "flag" if is_mark(column) else "category"
    if column.kind == "date":
        return "date"
    if column.format.kind in ("latitude", "longitude"):
        return "latitude" if column.format.kind == "latitude" else "longitude"
    if column.style.order:
        return "rating"
    some, said = sampled(column.numbers), parsed(column.name)
    some = some[~np.isnan(some)]
    if np.isin(some, (0, 1)).all() and np.isin(known_values(column), (0, 1)).all():
        return "code" if said.has(SEXES) else "flag"
    if len(some) and some.min() >= 1 and not (some % 0.5).any():
        may_be_places = said.has(RANKS) or some.max() > len(column.numbers) / 2
        if said.head in ("rank", "ranking") or (
            may_be_places and meaning_of(column).role == "rank"
        ):
            return "rank"
    if fold(HINT.sub("", label)) == "age":
        return "age"
    return "count" if label.lower().startswith(_COUNT) else "amount"


def _last_place(column: Column) -> int:
    """Return the highest value of a column of small whole numbers from 1 up, or else 0."""
    if column.kind != "number" or column.style.order:
        return 0
    some = sampled(numbers_of(column))
    some = some[~np.isnan(some)]
    fits = len(some) and some.min() >= 1 and some.max() <= _MOST_PLACES and not (some % 1).any()
    return int(some.max()) if fits else 0


def _rankings(columns: Sequence[Column]) -> Iterator[tuple[str, int]]:
    """Find adjacent columns in which each row ranks items. Yield each name and the item count."""
    for may_be, group in groupby(columns, lambda column: _last_place(column) > 0):
        run = [*group]
        if not may_be or len(run) < _FEWEST_RANKED:
            continue
        values, start = np.column_stack([sampled(numbers_of(column)) for column in run]), 0
        while start + _FEWEST_RANKED <= len(run):
            end = start + _FEWEST_RANKED - 1
            while end < len(run) and _are_places(values[:, start : end + 1]):
                end += 1
            last = int(np.nanmax(values[:, start:end]))
            is_ranking = end - start >= max(_FEWEST_RANKED, last)
            if is_ranking:
                yield from ((column.name, end - start) for column in run[start:end])
            start = end if is_ranking else start + 1


def _are_places(values: Floats) -> bool:
    """Return whether the rows look like rankings: nearly none holds the same number twice."""
    rows = np.sort(values[(~np.isnan(values)).sum(axis=1) > 1], axis=1)
    return len(rows) >= _FEWEST_RANKERS and (np.diff(rows, axis=1) == 0).any(axis=1).mean() < 0.05


def _in_lower_case(label: str) -> str:
    """Lower the capitals of "Annual Income", but not of "BMI", "Vitamin C" or "Trips to Rome"."""
    words = label.split(" ")
    if any(word.isupper() and len(word) > 1 for word in words[1:]):
        return label
    is_title = not any(word.isalpha() and word.islower() for word in words)
    return " ".join(
        word.lower() if len(word) > 1 and word.isalpha() and word.istitle() and (is_title or not at)
        else word
        for at, word in enumerate(words)
    )  # fmt: skip


def _without_units(subjects: dict[str, Subject], names: Sequence[str]) -> dict[str, Subject]:
    """Drop the closing brackets from these columns' labels, unless they tell two columns apart."""

    def bare(subject: Subject) -> tuple[str, bool]:
        # Keep ranks apart from other questions on the same item, since their wording already tells
        # them apart.
        return HINT.sub("", subject.label) or subject.label, subject.measure == "rank"

    keys = [*map(bare, subjects.values())]
    repeated = {key for key, same in groupby(sorted(keys)) if len([*same]) > 1}
    return subjects | {
        name: replace(subjects[name], label=key[0])
        for name in names
        if (key := bare(subjects[name])) not in repeated
        and not subjects[name].label.endswith(_VERBS_IN_BRACKETS)
    }


def _series_labels(labels: Sequence[str]) -> tuple[str, list[str]]:
    """Split labels such as "kWh week 3" into what they share, "kWh", and each one's time."""
    words = [label.split() for label in labels]
    opening = shared_start([own[:-1] for own in words])
    if opening and fold(opening[-1]) in PERIOD_WORDS:
        opening.pop()
    rests = [own[len(opening) :] for own in words]
    ending = shared_start([rest[:0:-1] for rest in rests])[::-1]
    shared = [*(opening[:-1] if opening[-1:] in (["at"], ["in"]) else opening), *ending]
    return " ".join(shared), [" ".join(rest[: len(rest) - len(ending)]) for rest in rests]
