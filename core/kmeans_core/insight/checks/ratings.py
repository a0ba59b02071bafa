"""Writes notices about people who rate everything high, or give one answer to every question."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.wording import plural
from kmeans_core.prepare.defaults.across_columns import COMPARED_ROWS
from kmeans_core.prepare.defaults.batteries import has_straightliners, level_in
from kmeans_core.prepare.preparation import ONE_ANSWER_NOTE, Preparation, Prepared, one_answer_rows
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Table, numbers_of

_TAKE_OUT = Fix("Compare preferences", "recipe", {"rating_level": "remove"})
_LEVEL_KEPT = {
    "signal": "How high each person rates overall sets the groups apart, so it is kept in.",
    "hides": "Each person's average rating is kept in, and may hide the groups.",
}


def check_ratings(
    table: Table, recipe: Recipe, preparation: Preparation, prepared: Prepared
) -> Iterator[Notice]:
    """Yield notices that say how such rating habits were handled, with a fix to reverse it."""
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
        text = f"{outcome} the same answer to every rating: {plural(len(rows), 'row')}."
        yield Notice("one-answer", text, (fix,), rows)
