"""Finds batteries, which are ratings on one scale, and how people differ in using that scale."""

from collections import Counter
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats, Mask, sample_rows
from kmeans_core.numerics.neighbours import nearest_neighbours
from kmeans_core.prepare.defaults.correlated import unit_columns
from kmeans_core.prepare.defaults.links import least_link
from kmeans_core.prepare.defaults.ratings import order_of

FEWEST_QUESTIONS = 3
HIGHEST_RATING = 11
_SCALES = {
    *((1, top) for top in range(3, HIGHEST_RATING + 1)),
    *((0, top) for top in (3, 4, 5, 6, 10)),
}
_SCALES |= {(-top, top) for top in (2, 3, 5)}
# The fewest questions on one scale in which response styles are looked for. With fewer, a person's
# mean rating is mostly opinion, and many people mean it when they give one answer throughout.
_FEWEST_FOR_STYLES = 6
_FEWEST_PEOPLE = 30
_MOST_QUESTIONS_READ, _MOST_PAIRED = 200, 500
# A variance counts if it is `_CLEARLY` times what chance gives. A pattern of answers is ignored if
# it has under `_MINOR` of the variance of people's mean ratings. Both were chosen on 250 simulated
# surveys, where the score changes little near them.
_CLEARLY, _MINOR = 1.5, 0.1
# Values have separate humps if cutting them into two or three parts explains this share of their
# variance. Cuts explain 0.64 and 0.81 of a normal spread, and 0.75 and 0.89 of an even one
# (Max 1960).
_TWO_HUMPS, _THREE_HUMPS = 0.8, 0.92

BatteryLevel = Literal["hides", "signal", "slight"]


def number_batteries(ranges: dict[str, tuple[int, int]]) -> list[list[str]]:
    """Return the groups of columns that share a rating scale, such as 1 to 5.

    `ranges` has the lowest and the highest value of each column of small whole numbers.
    """
    free, batteries = dict(ranges), []
    commonest = Counter(ends for ends in sorted(ranges.values()) if ends in _SCALES).most_common()
    for (low, high), _ in commonest:
        exact = [name for name, ends in free.items() if ends == (low, high)]
        # A rating may lack its lowest answers, or just its highest. A column that starts at 0 and
        # stops short of the top is more likely a count.
        short = [
            name
            for name, (first, last) in free.items()
            if (low < first <= (low + high) / 2 and last == high)
            or (first == low != 0 and last == high - 1 > 3)
        ]
        members = {*exact, *short}
        if len(members) >= FEWEST_QUESTIONS and len(exact) >= 2:
            batteries.append([name for name in free if name in members])
            free = {name: ends for name, ends in free.items() if name not in members}
    return batteries


def counts_among(ratings: dict[str, Floats]) -> list[str]:
    """Return the columns in a set of ratings that are really counts, such as of clicks.

    A count thins out steeply from its lowest value, and has nothing to do with the answers. Where
    many columns thin out, as on a list of complaints, they are all ratings.
    """
    steep = []
    for name, values in ratings.items():
        counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
        if len(counts) > 2 and (counts[1:3] < 0.7 * counts[:2]).all() and counts[2:].argmax() == 0:
            steep.append(name)
    others = [name for name in ratings if name not in steep]
    if not steep or len(others) < max(_FEWEST_FOR_STYLES, 3 * len(steep)):
        return []
    counted, rated = (unit_columns(np.array([ratings[n] for n in ns]).T) for ns in (steep, others))
    links = np.abs(counted.T @ rated).max(axis=1)
    least = least_link(*rated.shape)
    return [name for name, link in zip(steep, links, strict=True) if link < least]


def word_batteries(steps: dict[str, tuple[str, ...]]) -> list[tuple[list[str], tuple[str, ...]]]:
    """Group questions by their verbal rating scale, and return each group with its ordered levels.

    `steps` has the levels that occur in each question, which may be only some of its scale.
    """
    questions: dict[tuple[str, ...], list[str]] = {}
    for name, seen in steps.items():
        questions.setdefault(seen, []).append(name)
    scales: list[tuple[set[str], tuple[str, ...]]] = []
    for seen in sorted(questions, key=len, reverse=True):
        for at, (names, scale) in enumerate(scales):
            shared = len({*seen} & {*scale}) >= 2
            if shared and (both := order_of(tuple(sorted({*seen, *scale})))):
                scales[at] = (names | {*questions[seen]}, both.levels)
                break
        else:
            if alone := order_of(seen):
                scales.append(({*questions[seen]}, alone.levels))
    return [([name for name in steps if name in names], scale) for names, scale in scales]


def _one_answer(answers: Floats) -> Mask:
    """Return which people answered at least half of the questions, and all in the same way."""
    enough = (~np.isnan(answers)).sum(axis=1) >= max(2, answers.shape[1] / 2)
    return enough & (np.fmin.reduce(answers, axis=1) == np.fmax.reduce(answers, axis=1))


def has_straightliners(answers: Floats) -> bool:
    """Return whether some people gave one answer throughout without reading the questions.

    `answers` has shape (people, questions). If that answer were meant, many others would differ
    from it in just one question. Where the lowest answer is the usual one, as on a list of
    symptoms, giving it throughout is meant too.
    """
    if answers.shape[1] < _FEWEST_FOR_STYLES or len(answers) < _FEWEST_PEOPLE:
        return False
    same = _one_answer(answers)
    if not 3 <= same.sum() <= len(answers) / 3:
        return False
    if np.nanmedian(answers[same]) == np.nanmedian(answers) == np.nanmin(answers):
        return False
    differing = (np.abs(answers - np.nanmedian(answers[same])) > 0).sum(axis=1)
    answered = (~np.isnan(answers)).sum(axis=1) >= answers.shape[1] / 2
    return bool(same.sum() >= 4 * np.count_nonzero(answered & (differing == 1)))


def level_in(answers: Floats) -> BatteryLevel:
    """Return what each person's mean rating, their level, does to the groups.

    `answers` has shape (people, questions). The level "hides" groups if it varies smoothly, as a
    habit of rating high does, while the answers around it form patterns. It is the "signal" if it
    has humps of its own or there are no such patterns. Otherwise it is too "slight" to matter.
    """
    answers = answers[:, :_MOST_QUESTIONS_READ]
    answers = answers[(~np.isnan(answers)).mean(axis=1) >= 0.5]
    answers = answers[~_one_answer(answers)]
    people, questions = answers.shape
    if questions < _FEWEST_FOR_STYLES or people < _FEWEST_PEOPLE:
        return "slight"
    centred = unit_columns(answers)
    level = centred.mean(axis=1)
    rest = centred - level[:, None]
    # The variances of the principal components of the answers, after each person's mean is
    # subtracted. The smallest is dropped, since that subtraction makes it 0.
    patterns = np.linalg.eigvalsh(rest.T @ rest)[1:]
    noise = float(np.median(patterns))
    # The largest variance that independent answers show by chance (Marchenko and Pastur 1967).
    by_chance = noise * (1 + np.sqrt(questions / people)) ** 2
    level_variance = questions * (level @ level)
    if level_variance < _CLEARLY * by_chance:
        return "slight"
    if _has_humps(level) or patterns[-1] < max(_CLEARLY * by_chance, _MINOR * level_variance):
        return "signal"
    # Where most answers are the lowest, as on a list of symptoms, the mean measures severity.
    if np.nanmedian(answers) == np.nanmin(answers):
        return "slight"
    # A response style is the part of the mean rating that the pattern of answers does not explain.
    habit = questions * people * _variance_among_alike(level, rest)
    return "hides" if habit > _CLEARLY * by_chance else "slight"


def _has_humps(values: Floats) -> bool:
    """Return whether the values form two or three separate groups."""
    ordered = np.sort(values - values.mean())
    cuts = np.unique(np.linspace(0, len(ordered), 41).astype(int))
    sums = np.append(0, ordered.cumsum())[cuts]
    # between[i, j] is what the sorted values from cut i to cut j, taken as one group, add to the
    # between-group sum of squares.
    between = np.triu((sums - sums[:, None]) ** 2 / np.maximum(cuts - cuts[:, None], 1), 1)
    two = (between[0] + between[:, -1]).max()
    three = np.triu(between[0][:, None] + between + between[:, -1], 1).max()
    total = ordered @ ordered
    return bool(two > _TWO_HUMPS * total or three > _THREE_HUMPS * total)


def _variance_among_alike(level: Floats, rest: Floats) -> float:
    """Return the variance of the level among people whose answers otherwise match most closely."""
    some = sample_rows(len(level), _MOST_PAIRED)
    nearest = some[nearest_neighbours(rest[some], most=1)[:, 0]]
    return float(np.mean((level[some] - level[nearest]) ** 2) / 2)
