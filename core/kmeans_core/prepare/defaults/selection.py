"""Chooses which categories join the numbers, and which columns of a survey are not questions."""

from dataclasses import dataclass, field

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.prepare.defaults.batteries import FEWEST_QUESTIONS
from kmeans_core.prepare.defaults.links import linked_categories, linked_numbers
from kmeans_core.vocabulary import columns as vocabulary
from kmeans_core.vocabulary.names import names_a_demographic, parsed

# The fewest correlated categories that are worth clustering on. Two that agree are often one fact
# written twice.
_FEWEST_LINKED = 3
# A column name with more words than this is a survey question, whose words do not tell the column's
# role.
_LONGEST_LABEL = 5
# A table is a questionnaire if it has `_FEWEST_RATINGS` ratings, and `_RATINGS_A_NUMBER` of them
# for each other number column. Both are judgements.
_FEWEST_RATINGS, _RATINGS_A_NUMBER = 5, 3

_TOGETHER = "It goes with other flags and categories, and together they tell the rows apart."
_NOTHING_ELSE = "The table has no measurements to speak of, so its flags and categories are used."
_OFF_THE_SCALE = "It is not one of the ratings. They make the clusters, and it describes them."
_DEMOGRAPHIC = "It says who answered. The answers make the clusters, and it describes them."
_BOOKKEEPING = "It is the survey's own bookkeeping, not an answer."
_VERDICT = "It is an overall verdict, which tests the clusters only if it had no say in them."


@dataclass
class Candidates:
    """Holds the columns that could be clustered on, by name, on one sample of the rows."""

    numbers: dict[str, Floats] = field(default_factory=dict)
    # Columns of ratings: those that share a scale with others, or whose answers are words.
    ratings: dict[str, Floats] = field(default_factory=dict)
    # The level codes of category and yes/no columns, with -1 for a missing value.
    categories: dict[str, Ints] = field(default_factory=dict)


def choose(candidates: Candidates) -> tuple[dict[str, str], dict[str, str]]:
    """Return the categories to use and the columns to leave out, each with its reason."""
    numbers, ratings = candidates.numbers, candidates.ratings
    if not ratings and not candidates.categories:
        return {}, {}
    named = ((name, _reason_by_name(name)) for name in (*numbers, *candidates.categories))
    background = {name: reason for name, reason in named if reason}
    amounts = [name for name in numbers if name not in background]
    categories = {n: codes for n, codes in candidates.categories.items() if n not in background}
    if len(ratings) >= max(_FEWEST_RATINGS, _RATINGS_A_NUMBER * len(amounts)):
        others = (*numbers, *_with_levels_of_their_own(categories))
        linked = (n for n in _carrying_structure(categories, ratings) if n not in others)
        return dict.fromkeys(linked, _TOGETHER), dict.fromkeys(others, _OFF_THE_SCALE) | background

    if not amounts and not ratings and len(categories) >= _FEWEST_LINKED * len(numbers):
        if not numbers and len(categories) < FEWEST_QUESTIONS:
            return dict.fromkeys(candidates.categories, _NOTHING_ELSE), {}
        used = dict.fromkeys(categories, _NOTHING_ELSE)
    else:
        used = dict.fromkeys(_carrying_structure(categories, numbers | ratings), _TOGETHER)

    questions = len(ratings) + len(used)
    is_survey = questions >= FEWEST_QUESTIONS and questions > len(amounts)
    if is_survey and (len(ratings) >= FEWEST_QUESTIONS or questions >= 2 * len(numbers)):
        return used, background
    return used, {}


def _with_levels_of_their_own(categories: dict[str, Ints]) -> list[str]:
    """Return the categories whose number of levels few others share, unlike a grid of questions."""
    sizes = {name: len(np.unique(codes[codes >= 0])) for name, codes in categories.items()}
    shared = np.bincount([0, *sizes.values()])
    return [name for name, size in sizes.items() if shared[size] < FEWEST_QUESTIONS]


def _carrying_structure(categories: dict[str, Ints], numbers: dict[str, Floats]) -> list[str]:
    """Return the category columns that correlate with others, unless far more numeric ones do."""
    enough = min(_FEWEST_LINKED, len(numbers) + 1)
    linked = linked_categories(categories) if len(categories) >= enough else []
    if len(linked) < enough or 2 * len(linked) < linked_numbers(numbers):
        return []
    # If most categories correlate with another, use them all, since a small sample misses some
    # correlations.
    return list(categories) if 2 * len(linked) > len(categories) else linked


def _reason_by_name(name: str) -> str:
    """Return why a survey would not be clustered on a column of this name, or "" if it would."""
    said = parsed(name)
    if said.has(vocabulary.RECOMMENDING):
        return _VERDICT
    if len(said.words) > _LONGEST_LABEL and "your" not in said.words:
        return ""
    if names_a_demographic(name):
        return _DEMOGRAPHIC
    is_bookkeeping = said.has(vocabulary.BOOKKEEPING) or said.joined in vocabulary.WEIGHTS
    return _BOOKKEEPING if is_bookkeeping else ""
