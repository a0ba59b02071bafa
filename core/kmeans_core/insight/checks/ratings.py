"""Writes notices about ratings that are read without their order, and about response styles."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.wording import join_names
from kmeans_core.prepare.defaults.across_columns import COMPARED_ROWS
from kmeans_core.prepare.defaults.batteries import has_straightliners, level_in
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.prepare.preparation import ONE_ANSWER_NOTE, Preparation, Prepared, one_answer_rows
from kmeans_core.prepare.row_word import counted
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Table, numbers_of

_TAKE_OUT = Fix("Compare preferences", "recipe", {"rating_level": "remove"})
_LEVEL_KEPT = {
    "signal": "How high each person rates overall sets the groups apart, so it is kept in.",
    "hides": "Each person's average rating is kept in, and may hide the groups.",
}


def check_rating_order(table: Table, recipe: Recipe) -> Iterator[Notice]:
    """Yield a notice if ratings in words are clustered on as unordered categories, with a fix.

    That happens when the user gives all settings. A column whose type the user chose is skipped.
    """
    names, ordered = [], recipe
    for choice in (choice for choice in recipe.used if choice.kind is None):
        column = table.column(choice.name)
        if column.kind == "category" and (meaning := meaning_of(column)).role == "rating":
            gaps = tuple(dict.fromkeys((*choice.missing_values, *meaning.gap_codes)))
            ordered = ordered.with_columns(choice.name, order=meaning.order, missing_values=gaps)
            names.append(choice.name)
    if names and not recipe.algorithm.models_answers:
        text = f"These ratings are read as categories, without their order: {join_names(names)}."
        yield Notice("unordered-ratings", text, (ordered.fix("Read them in order"),))


def check_ratings(
    table: Table, recipe: Recipe, preparation: Preparation, prepared: Prepared
) -> Iterator[Notice]:
    """Yield notices on how people who rate all high, or give one answer to all, were handled."""
    batteries = preparation.rules.batteries
    if not batteries:
        return
    sample = sample_rows(table.n_rows, COMPARED_ROWS)
    largest = max(batteries, key=len)
    answers = np.array([numbers_of(table.column(name))[sample] for name in largest]).T

    if recipe.in_effect("rating_level") == "remove":
        text = (
            "Each person's average rating is taken out, so that the clusters show what people "
            "prefer and not who rates everything high."
        )
        yield Notice("level-out", text, (Fix("Keep it in", "recipe", {"rating_level": "keep"}),))
    elif not recipe.algorithm.models_answers and (kept := _LEVEL_KEPT.get(level_in(answers))):
        yield Notice("level-kept", kept, (_TAKE_OUT,))

    if recipe.one_answer == "skip":
        same, outcome = prepared.notes.saying(ONE_ANSWER_NOTE), "Left out, for giving"
        fix = Fix("Bring them back", "recipe", {"one_answer": "keep"})
    elif has_straightliners(answers):
        same, outcome = one_answer_rows(table, batteries), "Clustered, though giving"
        fix = Fix("Leave them out", "recipe", {"one_answer": "skip"})
    else:
        return
    if rows := np.flatnonzero(same).tolist():
        count = counted(len(rows), recipe.rows_are)
        text = f"{outcome} the same answer to every rating: {count}."
        yield Notice("one-answer", text, (fix,), rows)
