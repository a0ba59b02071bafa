"""Finds batteries, which are ratings on one scale, and the habits of those who answered them."""

from collections import Counter
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats, Mask, sample_rows
from kmeans_core.numerics.neighbours import nearest_neighbours
from kmeans_core.prepare.defaults.correlated import unit_columns
from kmeans_core.prepare.defaults.ratings import order_of

FEWEST_QUESTIONS = 3
HIGHEST_RATING = 11
_SCALES = {
    *((1, top) for top in range(3, HIGHEST_RATING + 1)),
    *((0, top) for top in (3, 4, 5, 6, 10)),
}
_SCALES |= {(-top, top) for top in (2, 3, 5)}
# With fewer questions a person's mean is mostly opinion, and one answer throughout is common.
_FEWEST_FOR_HABITS = 6
_FEWEST_PEOPLE = 30
_MOST_QUESTIONS_READ, _MOST_PAIRED = 200, 500
# Times the variance of chance, and the share of the level's variance under which a pattern is a
# side issue. Both were chosen on 250 simulated surveys, where the score changes little near them.
_CLEARLY, _MINOR = 1.5, 0.1
# The share of variance between the best two and the best three parts is 0.64 and 0.81 for a normal
# spread, and 0.75 and 0.89 for an even one (Max 1960). Only separate humps reach these.
_TWO_HUMPS, _THREE_HUMPS = 0.8, 0.92

BatteryLevel = Literal["hides", "signal", "slight"]


def number_batteries(ranges: dict[str, tuple[int, int]]) -> list[list[str]]:
    """From the lowest and highest value of each column of small whole numbers, in table order."""
    free, batteries = dict(ranges), []
    commonest = Counter(ends for ends in ranges.values() if ends in _SCALES).most_common()
    for (low, high), _ in commonest:
        exact = [name for name, ends in free.items() if ends == (low, high)]
        # A question may miss one end of its scale. A count that stops short misses the top.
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


def word_batteries(steps: dict[str, tuple[str, ...]]) -> list[tuple[list[str], tuple[str, ...]]]:
    """Each scale's questions and all of its steps, from the steps that each question received."""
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
    enough = (~np.isnan(answers)).sum(axis=1) >= max(2, answers.shape[1] / 2)
    return enough & (np.fmin.reduce(answers, axis=1) == np.fmax.reduce(answers, axis=1))


def has_straightliners(answers: Floats) -> bool:
    """Whether some people ticked one answer throughout without reading, in a (people, questions).

    Where people mean it, many others differ from them in just one answer. The lowest answer
    throughout is also meant on a list of complaints, where it is everybody's usual one.
    """
    if answers.shape[1] < _FEWEST_FOR_HABITS or len(answers) < _FEWEST_PEOPLE:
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
    """What each person's mean rating does to the groups, in a matrix of (people, questions).

    It hides them where it varies smoothly, as a habit of rating high or low does, while the
    answers around it fall into patterns. It is the signal where it has humps of its own, or where
    nothing else is there.
    """
    answers = answers[:, :_MOST_QUESTIONS_READ]
    answers = answers[(~np.isnan(answers)).mean(axis=1) >= 0.5]
    answers = answers[~_one_answer(answers)]
    people, questions = answers.shape
    if questions < _FEWEST_FOR_HABITS or people < _FEWEST_PEOPLE:
        return "slight"
    centred = unit_columns(answers)
    level = centred.mean(axis=1)
    rest = centred - level[:, None]
    patterns = np.linalg.eigvalsh(rest.T @ rest)[1:]  # the first is the level's, and is zero
    noise = float(np.median(patterns))
    # The largest variance that independent answers show by chance (Marchenko and Pastur 1967).
    by_chance = noise * (1 + np.sqrt(questions / people)) ** 2
    level_variance = questions * (level @ level)
    if level_variance < _CLEARLY * by_chance:
        return "slight"
    if _has_humps(level) or patterns[-1] < max(_CLEARLY * by_chance, _MINOR * level_variance):
        return "signal"
    # On a list of complaints, where most answers are the lowest, the level is an amount.
    if np.nanmedian(answers) == np.nanmin(answers):
        return "slight"
    # A habit is the part of the level that the patterns do not explain.
    habit = questions * people * _variance_among_alike(level, rest)
    return "hides" if habit > _CLEARLY * by_chance else "slight"


def _has_humps(values: Floats) -> bool:
    ordered = np.sort(values - values.mean())
    cuts = np.unique(np.linspace(0, len(ordered), 41).astype(int))
    sums = np.append(0, ordered.cumsum())[cuts]
    # between[i, j] is what the values from cut i to cut j add to the variance between the parts.
    between = np.triu((sums - sums[:, None]) ** 2 / np.maximum(cuts - cuts[:, None], 1), 1)
    two = (between[0] + between[:, -1]).max()
    three = np.triu(between[0][:, None] + between + between[:, -1], 1).max()
    total = ordered @ ordered
    return bool(two > _TWO_HUMPS * total or three > _THREE_HUMPS * total)


def _variance_among_alike(level: Floats, rest: Floats) -> float:
    """Of the level, between each person and the one whose answers have the nearest pattern."""
    some = sample_rows(len(level), _MOST_PAIRED)
    nearest = some[nearest_neighbours(rest[some], most=1)[:, 0]]
    return float(np.mean((level[some] - level[nearest]) ** 2) / 2)
