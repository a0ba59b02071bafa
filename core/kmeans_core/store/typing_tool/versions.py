"""Lists the questionnaires that can assign a result's segments, by length, and suggests one."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.result import Result
from kmeans_core.store.privacy.shared_model import saved_to_share
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.store.typing_tool.questions import questions_of
from kmeans_core.store.typing_tool.short_forms import (
    MOST_QUESTIONS,
    Version,
    hit_rates,
    short_forms,
)

# The suggested questionnaire is the shortest that reaches these hit rates, overall and in every
# segment. The second keeps a small segment from being lost behind a good total. Both are round
# conventions.
GOOD_HIT_RATE, GOOD_SEGMENT_HIT_RATE = 0.9, 0.8
# One person's formulas may have this many characters, so that a list of 100 still opens quickly.
MOST_CHARACTERS = 120_000

QuestionCount = int | Literal["all"] | None


@dataclass(frozen=True, eq=False)
class Versions:
    """Holds the questionnaires that assign a result's segments, shortest first."""

    result: Result
    all: tuple[Version, ...]

    @property
    def suggested(self) -> Version:
        """Return the shortest questionnaire that is accurate enough, or else the most accurate."""
        for version in self.all:
            weakest = np.nanmin(version.segment_hit_rates)
            if version.hit_rate >= GOOD_HIT_RATE and weakest >= GOOD_SEGMENT_HIT_RATE:
                return version
        return max(self.all, key=lambda version: version.hit_rate)

    def with_questions(self, count: QuestionCount) -> Version:
        """Return the questionnaire of this length: the longest for "all", or the suggested one."""
        if count is None or count == "all":
            return self.all[-1] if count else self.suggested
        counts = [len(version.questions) for version in self.all]
        if count not in counts:
            short = sum(length == place for place, length in enumerate(counts, 1))
            raise UserError(
                f'A typing tool here has 1 to {short} questions, or "all", not {count}.'
            )
        return self.all[counts.index(count)]


def find_versions(result: Result, progress: Progress = SILENT) -> Versions:
    """Return the questionnaires that assign a result's segments, or refuse if privacy forbids."""
    if result.k < 2:
        raise UserError("A typing tool needs two segments or more. Ask for more clusters.")
    progress.report("Checking the model")
    shared = saved_to_share(_without_stored_rows(result))
    full = _full_model(result, shared, progress) if result.recipe.algorithm.has_sql else None
    most = min(MOST_QUESTIONS, len(shared.columns) - bool(full))
    versions = (*short_forms(result, shared, most, progress), *filter(None, [full]))
    if not versions:
        raise UserError("No column of these segments can be asked as a question.")
    return Versions(result, versions)


def _without_stored_rows(result: Result) -> Result:
    """Return the result with a nearest-mean model in place of one that stores rows of the table.

    A short questionnaire's discriminant stores only means, so the privacy checks must judge those.
    """
    if not result.recipe.algorithm.stores_rows:
        return result
    model = replace(result.model, labeller=NearestCenter(result.model.centers), part_map=None)
    return replace(result, model=model, recipe=replace(result.recipe, method=Recipe(()).method))


def _full_model(result: Result, shared: SavedModel, progress: Progress) -> Version | None:
    """Return the questionnaire that uses the full model, or None if a workbook cannot hold it."""
    # This module is imported late because it loads sqlglot.
    from kmeans_core.store.typing_tool.scoring import scoring_formulas

    try:
        if scoring_formulas(shared, questions_of(result, shared)).size > MOST_CHARACTERS:
            return None
    except UserError:
        # The model has no formulas if it is too large for a query, or if no query can place its
        # rows with missing values.
        return None
    prepared = shared.model.preparation.apply(result.table, progress=progress)
    placed, found = shared.model.place(prepared, progress)
    rows = result.prepared.rows
    hits = placed.for_all_rows(found.labels, -1)[rows] == result.labels[rows]
    return Version(shared, *hit_rates(result, rows, hits), is_full_model=True)
