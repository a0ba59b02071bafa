"""Chooses among the columns that could be clustered on, by what kind of table they make."""

from dataclasses import dataclass, field

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.prepare.defaults.batteries import FEWEST_QUESTIONS
from kmeans_core.prepare.defaults.links import linked_categories, linked_numbers
from kmeans_core.prepare.defaults.roles import parsed
from kmeans_core.vocabulary import columns as vocabulary

_FEWEST_LINKED = 3  # two columns that agree are as often one fact written twice
_LONGEST_LABEL = 5  # words; a longer name is a question, which may mention anything

_TOGETHER = "It goes with other flags and categories, and together they tell the rows apart."
_NOTHING_ELSE = "The table has no measurements to speak of, so its flags and categories are used."
_DEMOGRAPHIC = "It says who answered. The answers make the clusters, and it describes them."
_BOOKKEEPING = "It is the survey's own bookkeeping, not an answer."
_VERDICT = "It is an overall verdict, which tests the clusters only if it had no say in them."


@dataclass
class Candidates:
    """The same sample of rows of each column, by name."""

    numbers: dict[str, Floats] = field(default_factory=dict)
    ratings: dict[str, Floats] = field(default_factory=dict)  # in a battery, or in words
    categories: dict[str, Ints] = field(default_factory=dict)  # flags too; -1 is a gap


def choose(candidates: Candidates) -> tuple[dict[str, str], dict[str, str]]:
    """The categories to use and the columns to leave out, each with its reason."""
    numbers, ratings = candidates.numbers, candidates.ratings
    if not ratings and not candidates.categories:
        return {}, {}
    asides = {
        name: reason for name in (*numbers, *candidates.categories) if (reason := _aside(name))
    }
    categories = {n: codes for n, codes in candidates.categories.items() if n not in asides}
    amounts = [name for name in numbers if name not in asides]

    if not amounts and not ratings and len(categories) >= _FEWEST_LINKED * len(numbers):
        if not numbers and len(categories) < FEWEST_QUESTIONS:
            return dict.fromkeys(candidates.categories, _NOTHING_ELSE), {}
        used = dict.fromkeys(categories, _NOTHING_ELSE)
    else:
        used = dict.fromkeys(_carrying_structure(categories, numbers | ratings), _TOGETHER)

    questions = len(ratings) + len(used)
    is_survey = questions >= FEWEST_QUESTIONS and questions > len(amounts)
    if is_survey and (len(ratings) >= FEWEST_QUESTIONS or questions >= 2 * len(numbers)):
        return used, asides
    return used, {}


def _carrying_structure(categories: dict[str, Ints], numbers: dict[str, Floats]) -> list[str]:
    """Those that hang together, unless the numbers that do so are over twice as many."""
    enough = min(_FEWEST_LINKED, len(numbers) + 1)
    linked = linked_categories(categories) if len(categories) >= enough else []
    if len(linked) < enough or 2 * len(linked) < linked_numbers(numbers):
        return []
    # A small sample misses some links. Where most columns are linked, the rest are trusted too.
    return list(categories) if 2 * len(linked) > len(categories) else linked


def _aside(name: str) -> str:
    """Why a survey would not be clustered on this column, if it would not."""
    said = parsed(name)
    if said.has(vocabulary.RECOMMENDING):
        return _VERDICT
    if len(said.words) > _LONGEST_LABEL and "your" not in said.words:
        return ""
    if said.has(vocabulary.DEMOGRAPHICS):
        return _DEMOGRAPHIC
    if said.has(vocabulary.BOOKKEEPING) or said.joined in vocabulary.WHOLE_BOOKKEEPING_NAMES:
        return _BOOKKEEPING
    return ""
