"""Which columns could say that two rows of different files are about the same thing."""

from kmeans_core.base.arrays import sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.insight.moves import matched_rows
from kmeans_core.prepare.defaults.roles import names_an_id, parsed
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import names_of
from kmeans_core.shape.mentions import columns_made
from kmeans_core.shape.steps import Summarise
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.table import Column, Table
from kmeans_core.vocabulary import columns as vocabulary

_SAMPLE = 2_000
_MOSTLY = 0.9  # of the values differ in a column that is offered, and its repeats are then named


def possible_ids(result: Result, later: Table) -> list[str]:
    """The unused columns whose values mostly differ, and which the later file has too.

    A sample has none, since its rows are there by chance.
    """
    if result.table.source_rows or is_only_sampled(result, later):
        return []
    used = {choice.name for choice in result.recipe.used}
    there = [*names_of(later), *(n for step in result.recipe.steps for n in columns_made(step))]
    spare = (c for c in result.table.columns if c.name not in used and names_alike(c.name, there))
    return [column.name for column in spare if _mostly_differs(column)]


def is_only_sampled(result: Result, later: Table) -> bool:
    """Whether the later file's working table is a sample. A summary reads the whole file."""
    return bool(later.source_rows) and not result.working.shaping.summarises


def suggested_id(result: Result, possible: list[str]) -> str | None:
    """Of the `possible` ids: the last one used, the summary's key, or one that is named as an id.

    Values alone do not tell: a column that numbers the rows would match strangers.
    """
    keys = [step.per for step in result.recipe.steps if isinstance(step, Summarise)][-1:]
    last = [result.earlier.id_column] if result.earlier else []
    named = [name for name in possible if _is_named_as_id(name) and _is_unique(result.table, name)]
    return next((name for name in (*last, *keys, *named) if name in possible), None)


def _mostly_differs(column: Column) -> bool:
    texts = column.texts(sample_rows(len(column.cells), _SAMPLE))
    return len(set(texts)) >= _MOSTLY * len(texts)


def _is_unique(table: Table, name: str) -> bool:
    try:
        matched_rows(table, table, name)
    except UserError:
        return False
    return True


def _is_named_as_id(name: str) -> bool:
    """The values are known to be unique, so "Customer" and "Order ref" are enough too."""
    said = parsed(name)
    numbered = said.has(vocabulary.NUMBERED_THINGS) and said.words[-1] in vocabulary.NUMBERS
    return names_an_id(said) or numbered or said.joined in vocabulary.NUMBERED_THINGS
