"""The values in a recipe that tell of single rows, which reports and model files withhold."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import names_of
from kmeans_core.shape.mentions import columns_read, parts_of, values_named
from kmeans_core.shape.suggest import names_people
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.parse import level_key
from kmeans_core.vocabulary.cells import MISSING_WORDS, NO_ANSWER

FEWEST_ROWS = 5  # the usual floor for a cell of a published table
WITHHELD = "(rare value)"


def telling_in_steps(result: Result) -> Iterator[tuple[str, str]]:
    """Each value in a formula that is a person's id or a rare word, after its column."""
    source, steps = result.source, result.working.steps
    for step in steps:
        for name, values in values_named(step, names_of(source)).items():
            if names_people(name) and len(source.column(name).levels()[1]) > FEWEST_ROWS:
                yield from ((name, value) for value in values)
    # A word may meet its column through a function, or through a column that a step made.
    words = [part.value for step in steps for part in parts_of(step) if part.kind == "text"]
    for name in columns_read(steps, names_of(source)):
        yield from ((name, word) for word in _telling(words, source.column(name)))


def telling_in_column(result: Result, name: str, typed: Sequence[str]) -> list[str]:
    """The rare words among a column's missing marks, or among the steps of its order."""
    if not typed:
        return []
    tables = (table for table in (result.source, result.working.table) if name in names_of(table))
    return next((_telling(typed, table.column(name)) for table in tables), [])


def rare_keys(column: Column) -> set[str]:
    """The `level_key` of each value that only a few rows hold."""
    codes, levels = column.categories()
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    return {level_key(levels[place]) for place in np.flatnonzero(counts < FEWEST_ROWS)}


def _telling(typed: Iterable[str], column: Column) -> list[str]:
    """A word for "no answer", or a step of a usual scale, says nothing of who is there."""
    words = [word for word in typed if not _is_no_answer(word.strip())]
    if not words or (column.numbers is not None and not column.style.labels):
        return []
    rare = rare_keys(column)
    if rare and (order := order_of(column.categories()[1])):
        rare -= {*map(level_key, order.off_scale + order.levels)}
    return [word for word in words if level_key(word.strip()) in rare]


def _is_no_answer(word: str) -> bool:
    return word.lower() in MISSING_WORDS or bool(re.match(NO_ANSWER, word))
